import numpy as np

from scenes import read, scene, write


def test_the_ablation_scores_and_plots_four_variants(tmp_path, command, qapp):
    write(tmp_path / "clean" / "one.png", scene(200, 100))
    words = ("ablate", tmp_path / "clean", "--steps", 2, "-o", tmp_path / "plot.png")
    status, out, _ = command(*words)
    scores = [line.split()[-2] for line in out.splitlines() if line.endswith(" dB")]
    assert status == 0 and len(set(scores)) == 4
    assert (read(tmp_path / "plot.png")[..., :3] == np.array([0xE6, 0x9F, 0])).all(2).any()
    assert "already exists" in command(*words)[2]
    assert "PNG" in command(*words[:-1], tmp_path / "plot.pdf")[2]
    assert "1 or more" in command(*words, "--overwrite", "--steps", 0)[2]
