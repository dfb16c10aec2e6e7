import json

import jsonschema
import pytest
import yaml

import smd_core as smd
from smd_core.pipeline.loader import SHIPPED, shipped_names

GOOD = "window: 2\nfeatures:\n  - mler: {delta: 0.02}\nclassifier: logistic\n"
LAUGHS = "a0: &a0 [x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}, *a{n - 1}, *a{n - 1}]\n" for n in range(1, 16)
)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, **options):
        (tmp_path / "my.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return smd.load("my.yaml", **options)

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            GOOD + "smother: viterbi",
            "my.yaml:5: smother: unknown key 'smother'; did you mean 'smoother'",
        ),
        (GOOD.replace("delta", "detla"), "my.yaml:3: features.mler.detla: .* did you mean 'delta'"),
        (GOOD.replace("mler", "mlre"), "my.yaml:3: .*unknown feature 'mlre'; did you mean 'mler'"),
        (
            GOOD.replace("0.02", "low"),
            "my.yaml:3: features.mler.delta: expected a valid number, got 'low'",
        ),
        (
            GOOD.replace("0.02", "yes"),
            "my.yaml:3: features.mler.delta: expected a number, got true",
        ),
        (GOOD.replace("0.02", ".nan"), "my.yaml:3: features.mler.delta: expected"),
        (GOOD.replace("0.02", "0,02"), "my.yaml:3: features.mler.*decimal point"),
        (GOOD.replace("window: 2", "window: 2,5"), "my.yaml:1: window: .*got '2,5'"),
        (GOOD.replace("window: 2", "window: -2"), "my.yaml:1: window: expected greater than"),
        (GOOD + "window: 3", "my.yaml:5: duplicate key 'window', first given on line 1"),
        (GOOD + "silence: {flor: -70}", "my.yaml:5: silence.flor: .* did you mean 'floor'"),
        ("features:\n  - mler:\n    delta: 0.1", "my.yaml:2: features: .*indent options below"),
        ("features:\n\t- mler", "my.yaml:2: a tab"),
        ("hop:\u00a01\nextends: med", "my.yaml:2: .*a no-break space follows a colon"),
        ("hop: 1\nwindow: 0.2\nfeatures: [lf_mia]", "my.yaml:2: window: .*too short for lf_mia"),
        ("extends: med\nsilence:\n", "my.yaml:2: silence: write `silence: null`"),
        ("extends: med\nswitch_cost: 3", "my.yaml:2: .*write it as viterbi: {switch_cost"),
        ("extends: default\nhop: 0.5", "my.yaml:2: hop: embedding needs"),
        (GOOD.replace("logistic", "ilfs"), "my.yaml:4: .*ilfs is a selector, not a classifier"),
        (GOOD.replace("delta: ", "delta:"), "my.yaml:3: .*a space after its colon"),
        (GOOD + "description: a: b", "my.yaml:5: .* in 'description: a: b'"),
        ("features: [mler\n", "my.yaml:2: .*expected ',' or ']'"),
        ("classifier: svm", "my.yaml: features: list"),
        ("extends: defualt", "my.yaml:1: extends: .* did you mean 'default'"),
        ("extends: my.yaml", "my.yaml:1: extends: a cycle: my.yaml -> my.yaml"),
        ("features: !!python/object/apply:print [hello]", "my.yaml:1: could not determine"),
        ("", "my.yaml: not a pipeline file: it is empty"),
        pytest.param(LAUGHS, "expands to more than", id="aliases"),
        ("features: &self [*self]", "expands to more than"),
        pytest.param("a: " + "[" * 5000, "nested more than", id="deep"),
        pytest.param("#" * 200_000, "over 100,000 bytes", id="long"),
    ],
)
def test_a_mistake_is_one_line_with_its_place(load, text, message):
    with pytest.raises(smd.PipelineError, match=message) as caught:
        load(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("0.02", "2e-2"),
        GOOD.replace("0.02", '"0.02"'),
        GOOD.replace("\n", "\r\n").encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        "---\nwindow: 2.0\nfeatures: mler\nclassifier:\n  logistic:\n",
        "window: 2\nfeatures:\n  mler:\n    delta: 0.02\nclassifier: logistic\n",
    ],
)
def test_other_ways_to_type_and_save_it_mean_the_same(load, text):
    assert load(text).pipeline == load(GOOD).pipeline


def test_extends_replaces_whole_keys_and_finds_files_beside_itself(load, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/base.yaml").write_text(GOOD + "smoother: {viterbi: {switch_cost: 3}}")
    (tmp_path / "sub/middle.yaml").write_text("extends: base.yaml\nhop: 0.5")
    pipeline = load("extends: sub/middle.yaml\nsmoother: {viterbi: {max_delay: 30}}").pipeline
    assert (pipeline.window, pipeline.hop) == (2, 0.5)
    assert pipeline.smoother.options["switch_cost"] == 1


def test_a_longer_cycle_is_spelt_out(load, tmp_path):
    (tmp_path / "other.yaml").write_text("\nextends: my.yaml")
    with pytest.raises(smd.PipelineError, match=r"other.yaml:2: .* my.yaml -> other.yaml -> my"):
        load("extends: other.yaml")


def test_a_trained_pipeline_takes_changes_from_the_smoother_on(load):
    model = load("extends: med\nsilence: null", set={"viterbi.switch_cost": 4})
    assert model.trained
    assert model.pipeline.smoother.options["switch_cost"] == 4


def test_an_earlier_change_is_refused_with_the_command_that_retrains(cli, sample):
    result = cli("segment", sample, "-p", "mler", "--set", "mler.delta=1e-1")
    assert (result.returncode, result.stdout) == (2, "")
    assert "smd train DATA -p mler --set mler.delta=0.1 -o MODEL.smd" in result.stderr


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("viterby.switch_cost", "did you mean 'viterbi'"),
        ("viterbi.swich_cost", "did you mean 'switch_cost'"),
        ("switch_cost", "did you mean 'viterbi.switch_cost'"),
    ],
)
def test_a_misspelt_override_is_answered(key, message):
    with pytest.raises(smd.PipelineError, match=f"--set.*{message}"):
        smd.load("med", set={key: 1})


@pytest.fixture(scope="module")
def schema(cli):
    schema = json.loads(cli("pipelines", "--schema").stdout)
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("name", shipped_names())
def test_a_shipped_model_is_trained_and_matches_its_yaml(name, schema):
    model, recipe = smd.load(name), SHIPPED / f"{name}.yaml"
    assert model.fitted
    assert model.pipeline == smd.load(recipe).pipeline
    schema.validate(yaml.safe_load(recipe.read_text()))
    schema.validate(model.pipeline.plain())


@pytest.mark.parametrize("wrong", ["detla: 0.02", "delta: low", "delta: -1"])
def test_the_schema_refuses_what_smd_refuses(schema, wrong):
    assert schema.is_valid(yaml.safe_load(GOOD))
    assert not schema.is_valid(yaml.safe_load(GOOD.replace("delta: 0.02", wrong)))


def test_the_printed_yaml_is_the_same_pipeline(cli, load):
    assert load(cli("pipelines", "htia-mfcc").stdout).pipeline == smd.load("htia-mfcc").pipeline
