"""Languages other than English, and posts that are not in a model's language."""

import json
import random
import string
import urllib.request

import pytest

from normalizer import Normalizer
from normalizer.integrations.sklearn import TextNormalizer
from normalizer.language import FOLDER, Language
from normalizer.word_files import read_words
from state.errors import TmrwError
from tests.harness import tmrw

SAMPLES = {
    "da": ("jeg ved det ik, men det er rigtigggg godt", "jeg ved det ikke, men det er rigtig godt"),
    "de": ("ich hab das nich gesehen", "ich habe das nicht gesehen"),
    "es": ("no sé q hacer, tambien estoy cansado", "no sé q hacer, también estoy cansado"),  # Its labellers keep q.
    "hr": ("ne znam sto ce biti sutra navecer", "ne znam što će biti sutra navečer"),
    "id": ("saya tdk tahu yg mana", "saya tidak tahu yang mana"),
    "it": ("nn lo so perche sei qui", "non lo so perché sei qui"),
    "nl": ("ik weet het egt ni meer", "ik weet het echt niet meer"),
    "sl": ("jst ne vem, mogoce jutri zvecer", "jaz ne vem, mogoče jutri zvečer"),
    "sr": ("ne znam sta ce biti sutra uvece", "ne znam šta će biti sutra uveče"),
    "tr": ("bugun hava cok guzel", "bugün hava çok güzel"),
}


def test_every_bundled_language_has_a_sample():
    assert {language.code for language in Language.bundled()} == {"en", *SAMPLES}


@pytest.mark.parametrize("code", SAMPLES)
def test_a_language_works_out_of_the_box(code):
    normalizer, (written, meant) = Normalizer.load(language=code), SAMPLES[code]
    assert normalizer.normalize(written).text.lower() == meant
    assert not normalizer.normalize(meant).edits

    slurs = read_words(Language.of(code).folder / "never-write.txt")
    results = normalizer.normalize_many([f"{meant} {slur}{slur[-1] * 3}" for slur in slurs], threshold=0)
    assert not {edit.replacement.lower() for result in results for edit in result.edits} & set(slurs)


def test_they_fit_in_15_megabytes():
    assert sum(path.stat().st_size for path in FOLDER.rglob("*") if path.is_file()) <= 15_000_000


def test_each_language_has_its_own_never_write_list():
    assert Normalizer.load(language="es").normalize("tengo un gato negrooo").text == "tengo un gato negro"


def test_a_spanish_split_has_a_space():
    assert Normalizer.load(language="es").normalize("pero esq no puedo").text == "pero es que no puedo"


def test_turkish_capitals_keep_their_dots():
    normalizer = Normalizer.load(language="tr-TR")
    assert normalizer.normalize("Icin rahat olsun, COK GUZEL DEGIL").text == "İçin rahat olsun, ÇOK GÜZEL DEĞİL"
    assert not normalizer.normalize("İstanbul'da IŞIK yok, İyi geceler").edits


def test_accents_are_restored_in_a_word_that_no_list_has():
    word = "okuyamayacaklarmış"
    assert word not in Language.of("tr").word_list.words
    assert Normalizer.load(language="tr").normalize("bu kitabi okuyamayacaklarmis").text == f"bu kitabı {word}"


@pytest.mark.parametrize(
    "post",
    [
        "yaar ye movie bht achi hai, tum bhi dekho",
        "dat kost wel een miljoen euro per jaar",
        "vc vai pra casa hj? n sei se vou tb",
        "u srijedu idemo na more, a u petak se vraćamo",
    ],
)
def test_english_leaves_other_languages_alone(starter, post):
    assert starter.normalize(post).text == post


def test_another_language_leaves_english_alone():
    post = "I am so happy that the weather is nice, ne ways see you at the beach"
    assert all(Normalizer.load(language=code).normalize(post).text == post for code in ("de", "nl"))


def test_foreign_names_do_not_make_a_post_foreign(starter):
    assert starter.normalize("a café in São Paulo 2mrw").text == "a café in São Paulo tomorrow"


def test_one_word_that_another_language_has_does_not_make_a_post_foreign(starter):
    assert starter.normalize("stfu hoe").text == "shut the fuck up hoe"


def test_a_post_of_unknown_words_is_left_alone_whatever_came_before(starter):
    chance = random.Random(0)
    noise = " ".join("".join(chance.choices(string.ascii_lowercase, k=8)) for _ in range(9))
    assert starter.normalize("my new refrigeratorr is loud").text == "my new refrigerator is loud"
    assert not starter.normalize(f"{noise} refrigeratorr").edits


def test_english_takes_no_mappings_from_dutch_posts(tmp_path):
    chance = random.Random(0)
    slots = (
        ("dat kost", "hij heeft", "we hebben", "zij krijgt", "het wordt", "ik zag", "er zijn", "jij wilt"),
        ("een", "twee", "drie", "vijf", "zeven", "tien", "bijna een", "ruim twintig", "nog geen"),
        ("miljoen",),
        ("mensen", "inwoners", "huizen", "kijkers", "fietsen", "keer", "bezoekers", "jaar"),
        ("gezien", "nodig", "per week", "in het land", "voor de stad", "maar niet vandaag", "denk ik"),
    )
    posts = (" ".join(map(chance.choice, slots)) for _ in range(400))
    tmrw("learn", "-", "--model", tmp_path / "model", stdin="\n".join(posts))
    normalizer = Normalizer.load(tmp_path / "model")
    assert normalizer.snapshot.find("miljoen") is not None
    assert not normalizer.standard_forms("miljoen")


def test_a_model_keeps_the_language_that_it_was_made_in(tmp_path, processes):
    model, (written, meant) = tmp_path / "model", SAMPLES["es"]
    tmrw("learn", "-", "--model", model, "--language", "es", stdin="mañana vamos a la playa con los niños\n")
    tmrw("learn", "-", "--model", model, stdin="only a few words of english\n")
    assert tmrw("normalize", "--model", model, stdin=written) == meant + "\n"
    assert "is in Spanish" in tmrw("learn", "-", "--model", model, "--language", "de", fails=True)

    body = json.dumps({"text": written}).encode()
    url = processes.serve("--language", "es") + "/v1/normalize"
    with urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"})) as answer:
        assert json.load(answer)["text"] == meant


def test_a_pipeline_takes_a_language():
    written, meant = SAMPLES["it"]
    assert TextNormalizer(language="it").fit_transform([written]).tolist() == [meant]


@pytest.mark.parametrize("code", ["xx", "../english", "Spanish"])
def test_an_unknown_language_is_refused_with_the_known_ones(code):
    with pytest.raises(TmrwError, match=r"es \(Spanish\)"):
        Normalizer.load(language=code)
