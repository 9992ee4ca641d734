import pytest

from tools.word_count import count_words


@pytest.mark.parametrize(
    ("text", "words"), [("", 0), ("It's well-known – or\nnot—really.", 5), ("Два  слова", 2), ("我爱你 too", 4)]
)
def test_words_are_counted_as_a_word_processor_would(text, words):
    assert count_words(text)["words"] == words
