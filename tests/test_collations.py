"""The ASCII paths of the general_ci collations, and the stripping of CHAR padding."""

from random import Random

import pytest

ALPHABETS = [
    [chr(code) for code in range(128)],
    ["a", "Z", " ", "z", "{", "`"],
    ["a", "ä", "ß", "€"],
]


def texts(seed):
    """Lengths around the sizes that the loops work in, with other characters at any place."""
    random = Random(seed)
    for length in [*range(70), 100, 127, 128, 129]:
        for alphabet in ALPHABETS:
            text = random.choices(alphabet, k=length)
            yield "".join(text)
            text.insert(random.randint(0, length), random.choice("éЯ€"))
            yield "".join(text)


@pytest.fixture(scope="module")
def sql(server):
    server.sql("CREATE DATABASE d")
    server.sql("CREATE TABLE d.texts (id INT PRIMARY KEY, s VARCHAR(200) COLLATE utf8mb4_0900_bin)")
    rows = ", ".join(f"({i}, X'{text.encode().hex()}')" for i, text in enumerate(texts(1)))
    server.sql(f"INSERT INTO d.texts VALUES {rows}")
    return server.sql


@pytest.mark.parametrize("charset", ["utf8mb4", "utf8mb3"])
@pytest.mark.parametrize("size", ["", "AS CHAR(1)", "AS CHAR(33)", "AS CHAR(150)"])
def test_weights_equal_those_of_utf16(sql, charset, size):
    def weights(name):
        text = f"CONVERT(s USING {name}) COLLATE {name}_general_ci"
        return sql(f"SELECT WEIGHT_STRING({text} {size}) FROM d.texts ORDER BY id")

    assert weights(charset) == weights("utf16")


def test_key_partitioning_puts_rows_where_utf8mb3_does(sql):
    """The two hash alike, and only utf8mb4's hash has an ASCII path."""

    def placement(charset):
        sql(
            f"CREATE TABLE d.{charset}_rows (id INT, s VARCHAR(200) COLLATE {charset}_general_ci) "
            "PARTITION BY KEY (s) PARTITIONS 7 SELECT * FROM d.texts"
        )
        return [
            sql(f"SELECT id FROM d.{charset}_rows PARTITION (p{number}) ORDER BY id")
            for number in range(7)
        ]

    expected = placement("utf8mb3")
    assert all(expected)
    assert placement("utf8mb4") == expected


@pytest.mark.parametrize("charset", ["utf8mb4", "latin1"])
def test_char_values_lose_their_padding_and_nothing_else(sql, charset):
    values = [" " * gap + "x" * length for gap in (0, 31, 32, 64) for length in (0, 1, 32, 33, 100)]
    sql(f"CREATE TABLE d.{charset}_padded (id INT PRIMARY KEY, s CHAR(200) CHARSET {charset})")
    rows = ", ".join(f"({number}, '{value}')" for number, value in enumerate(values))
    sql(f"INSERT INTO d.{charset}_padded VALUES {rows}")
    found = [value for (value,) in sql(f"SELECT s FROM d.{charset}_padded ORDER BY id")]
    assert found == [value.rstrip(" ") for value in values]
