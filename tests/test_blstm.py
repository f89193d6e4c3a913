import numpy as np
import pytest
from gensim.models import KeyedVectors
from helpers import chat

import dialogkit as dk
from dialogkit import quality
from dialogkit.quality.loss import DiffLoss, keras

SMALL = {"units": 8, "layers": 2, "epochs": 6, "batch_size": 16, "learning_rate": 0.02}


@pytest.fixture(scope="module")
def model(practice):
    return quality.BLSTM(**SMALL).fit(practice[:150], practice[150:200])


def test_the_loss_by_hand_and_in_a_saved_model(tmp_path):
    gold, pred = np.array([[0, 1, 0.0]]), np.array([[0.5, 0.25, 0.25]])
    diff, ce = ((-0.25 - 1) ** 2 + (0 + 1) ** 2) / 2, -np.log(0.25)
    assert float(DiffLoss(0.3)(gold, pred)) == pytest.approx(0.3 * diff + 0.7 * ce)
    theirs = keras.Sequential([keras.Input((3,)), keras.layers.Dense(3, activation="softmax")])
    theirs.compile("sgd", DiffLoss(0.3))
    assert theirs.train_on_batch(pred, gold) > theirs.test_on_batch(pred, gold)
    theirs.save(tmp_path / "theirs.keras")
    assert keras.saving.load_model(tmp_path / "theirs.keras").loss.alpha == 0.3


def test_it_learns_and_keeps_its_best_step(model, practice):
    held, history = practice[150:200], model.history
    error = quality.rsnod(model.predict(held), quality.distributions(held)).mean()
    assert error == pytest.approx(history.RSNOD.min()) == history.RSNOD[model.best_step]
    assert history.L_diff.iloc[-1] < history.L_diff.iloc[0] < history.L_ce.min()
    assert model.coverage(held) > 0.99


def test_padding_and_batch_mates_change_nothing(model, practice):
    dialogs = [practice["wifi-quick"], chat("long", *["Hello?"] * 90), chat("empty"), chat("b", "")]
    alone = np.concatenate([model.predict([dialog]) for dialog in dialogs])
    np.testing.assert_allclose(model.predict(dialogs), alone, atol=1e-5)


def test_one_seed_one_result_also_after_saving(model, practice, tmp_path):
    again = quality.BLSTM(**SMALL).fit(practice[:150], practice[150:200])
    again.save(tmp_path / "m")
    loaded = quality.BLSTM.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(practice[:9]), model.predict(practice[:9]))
    assert loaded.history.equals(model.history)


def chinese():
    endings = {1: "还是不行，我要投诉你们", 3: "现在好了，非常感谢你们"}
    dialogs = [
        chat(
            n, f"我的手机第{n}次没有信号", "请您重启一下试试", endings[vote], ratings={"满意": vote}
        )
        for n, vote in enumerate([1, 3] * 30)
    ]
    return dk.Corpus(dialogs, scale=(1, 2, 3))


def test_chinese_on_another_scale(model, tmp_path):
    corpus = chinese()
    quality.BLSTM(**SMALL | {"epochs": 15}).fit(corpus[:50]).save(tmp_path / "m")
    loaded = quality.BLSTM.load(tmp_path / "m")
    assert loaded.predict(corpus[50:]).argmax(axis=-1).ravel().tolist() == [0, 2] * 5
    assert 0.9 < loaded.coverage(corpus[50:]) < 1  # the numbers are new
    with pytest.raises(ValueError, match="reads English"):
        model.predict(list(corpus))


def test_keyed_vectors_with_words_of_several_characters():
    vectors = KeyedVectors(3)
    vectors.add_vectors(["投诉", "感谢", "你们"], np.eye(3))
    fitted = quality.BLSTM(vectors=vectors, **SMALL | {"epochs": 1}).fit(chinese())
    assert fitted.coverage([chat("d", "感谢你们啊")]) == 2 / 3


def test_the_experiment(practice):
    tiny = SMALL | {"layers": 1, "epochs": 1}
    result = quality.run_experiment(practice[:60], alphas=(0, 1), seeds=(0, 1), **tiny)
    assert [len(part) for part in (result.train, result.validation, result.test)] == [42, 12, 6]
    gold = quality.distributions(result.test)
    assert result.errors["NMD", "S"]["uniform"] == pytest.approx(
        quality.nmd([1] * 5, gold[:, 1]).mean()
    )
    gap = result.errors["RSNOD", "E"]["Baseline"] - result.errors["RSNOD", "E"]["only Diff"]
    assert result.significance.difference["RSNOD", "E", "Baseline", "only Diff"] == pytest.approx(
        gap
    )
    first_seed = quality.nmd(result.predictions["Baseline"], gold)[:, 0].mean()
    assert first_seed != pytest.approx(result.errors["NMD", "A"]["Baseline"])
