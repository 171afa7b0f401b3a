"""Times the paper's networks beside BM3D, at the paper's three sizes and σ 25."""

import argparse
import timeit
from functools import partial

import numpy as np

import grainless
import peers
from grainless.core.settings import DEVICES
from pictures import noisy_photo

_SIDES = (256, 512, 1024)
_SIGMA = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    restore = partial(grainless.restore, device=parser.parse_args().device)
    photo = noisy_photo(1.6) / np.float32(255)
    photo += np.random.default_rng(0).normal(0, _SIGMA / 255, photo.shape)
    pictures = {"grey": photo[..., 1], "colour": photo}
    print(f"{'Seconds':22}", *(f"{side:8}²" for side in _SIDES))
    models = {"dncnn-s25": "grey", "dncnn-b": "grey", "cdncnn-b": "colour", "photo": "colour"}
    for name, kind in (*models.items(), ("BM3D", "grey"), ("BM3D", "colour")):
        denoise: peers.Denoiser = partial(restore, model=name) if name in models else peers.bm3d(_SIGMA)
        repeats = 5 if name in models else 1
        runs = (partial(denoise, pictures[kind][:side, :side].copy()) for side in _SIDES)
        times = [min(timeit.repeat(run, number=1, repeat=repeats)) for run in runs]
        print(f"{f'{name}, {kind}':22}", *(f"{time:9.3f}" for time in times), flush=True)


if __name__ == "__main__":
    main()
