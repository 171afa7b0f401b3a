import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grainless import GrainlessError
from grainless.core.settings import SCALES, Settings, StepSettings
from grainless.core.steps import Step
from grainless.pipeline.presets import list_presets, load_preset, remove_preset, save_preset

STEP_SETTINGS = st.builds(
    StepSettings,
    st.none() | st.booleans(),
    st.sampled_from([None, "photo", "модели/a b.pth"]),
    st.floats(0, 2),
    st.none() | st.floats(0, 2),
)
SETTINGS = st.builds(
    Settings,
    st.tuples(*[STEP_SETTINGS] * len(Step)),
    st.none() | st.floats(0, 100),
    st.floats(-25, 25),
    st.floats(0, 1),
    st.sampled_from(SCALES),
)


@given(SETTINGS)
def test_settings_come_back_from_json_as_they_were(settings):
    assert Settings.from_record(json.loads(json.dumps(settings.as_record()))) == settings


def test_a_preset_of_format_1_opens(home):
    (home / "presets").mkdir()
    (home / "presets/Night.json").write_text(
        '{"format": 1, "settings": {"noise": null, "noise_offset": 2.0, "grain": 0.2, "scale": 3, "steps": {'
        '"denoise": {"on": null, "model": "gaussian", "strength": 0.8, "colour_strength": 1.0},'
        '"upscale": {"on": true, "model": null, "strength": 1.0, "colour_strength": null}}}}'
    )
    expected = Settings(noise_offset=2, grain=0.2, scale=3).with_step(Step.UPSCALE, on=True)
    assert load_preset("Night") == expected.with_step(
        Step.DENOISE, model="gaussian", strength=0.8, colour_strength=1
    )


def test_a_preset_is_found_in_any_letter_case_and_keeps_no_device():
    settings = Settings(grain=0.3, device="cuda")
    save_preset("ISO 6400", Settings())
    save_preset("iso 6400", settings)
    assert list_presets() == ["ISO 6400"] and load_preset("Iso 6400") == replace(settings, device="auto")
    remove_preset("iso 6400")
    assert list_presets() == []


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x" * 61])
def test_a_name_that_is_no_files_is_refused(name):
    with pytest.raises(GrainlessError, match="cannot be a preset's name"):
        save_preset(name, Settings())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1}', "damaged"),
        ('{"format": 1, "settings": {"steps": {"denoise": 3}}}', "damaged"),
        ('{"format": 1, "settings": {"steps": {}, "grain": 7}}', "grain"),
        ('{"format": 2}', "newer"),
    ],
)
def test_a_bad_preset_is_named(home, text, cause):
    (home / "presets").mkdir()
    (home / "presets/bad.json").write_text(text)
    with pytest.raises(GrainlessError, match=f"bad.json: .*{cause}"):
        load_preset("bad")
