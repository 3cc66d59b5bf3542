"""The ASCII paths of collations and character sets, and the stripping of CHAR padding."""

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
    values += ["€" * length for length in (66, 67, 150, 200)]  # In UTF-8, more bytes than CHAR(200)
    sql(f"CREATE TABLE d.{charset}_padded (id INT PRIMARY KEY, s CHAR(200) CHARSET {charset})")
    rows = ", ".join(f"({number}, '{value}')" for number, value in enumerate(values))
    sql(f"INSERT INTO d.{charset}_padded VALUES {rows}")
    found = [value for (value,) in sql(f"SELECT s FROM d.{charset}_padded ORDER BY id")]
    assert found == [value.rstrip(" ") for value in values]


def neighbours(seed):
    """Texts that share a start, and then differ in a way that some collation ignores."""
    random = Random(seed)
    endings = ["", " ", "  ", "\t", "\0", "a", "A", "ä", "a\u0308", "h", "·", "ss", "ß", "😀", "😁"]
    for length in (0, 7, 8, 9, 23):
        start = "".join(random.choices("aAl c-\0", k=length))
        for ending in endings:
            yield start + "c" + ending
            yield start + "l" + ending + random.choice(endings)


@pytest.fixture(scope="module")
def similar(sql):
    sql("CREATE TABLE d.similar (id INT PRIMARY KEY, s VARCHAR(60) COLLATE utf8mb4_0900_bin)")
    rows = ", ".join(f"({i}, X'{text.encode().hex()}')" for i, text in enumerate(neighbours(2)))
    sql(f"INSERT INTO d.similar VALUES {rows}")


def weight(text, collation):
    """Only the collations that ignore trailing spaces need their weights padded."""
    return f"WEIGHT_STRING({text}{'' if '0900' in collation else ' AS CHAR(60)'})"


@pytest.mark.parametrize(
    "collation", ["general_ci", "0900_ai_ci", "0900_as_ci", "0900_as_cs", "cs_0900_ai_ci"]
)
def test_texts_compare_as_their_weights_do(sql, similar, collation):
    a, b = (f"{table}.s COLLATE utf8mb4_{collation}" for table in "ab")
    outcomes = sql(
        f"SELECT DISTINCT STRCMP({a}, {b}), STRCMP({weight(a, collation)}, {weight(b, collation)}) "
        "FROM d.similar a, d.similar b"
    )
    assert sorted(outcomes) == [(-1, -1), (0, 0), (1, 1)]


@pytest.mark.parametrize("name", ["mb4_general_ci", "mb3_general_ci", "mb4_unicode_ci"])
@pytest.mark.parametrize("kind", ["CHAR", "VARCHAR"])
def test_texts_that_compare_equal_form_a_group(sql, similar, name, kind):
    table = f"d.{name}_{kind}_groups"
    sql(f"CREATE TABLE {table} (id INT PRIMARY KEY, s {kind}(60) COLLATE utf8{name})")
    sql(f"INSERT IGNORE INTO {table} SELECT * FROM d.similar")
    expected = sql(
        f"SELECT DISTINCT MIN(b.id), COUNT(*) FROM {table} a, {table} b "
        "WHERE STRCMP(a.s, b.s) = 0 GROUP BY a.id ORDER BY 1"
    )
    assert max(size for _, size in expected) >= 3
    assert sql(f"SELECT MIN(id), COUNT(*) FROM {table} GROUP BY s") == expected


def test_characters_are_counted_and_cut_where_they_end(sql):
    sql("CREATE TABLE d.cut (id INT PRIMARY KEY, s VARCHAR(33) CHARSET utf8mb4)")
    sql("INSERT IGNORE INTO d.cut SELECT * FROM d.texts")
    found = sql("SELECT CHAR_LENGTH(t.s), c.s FROM d.texts t JOIN d.cut c USING (id) ORDER BY id")
    assert found == [(len(text), text[:33]) for text in texts(1)]


@pytest.mark.parametrize("ascii_bytes", [0, 7, 8, 9, 16])
def test_an_invalid_byte_after_ascii_is_refused(sql, ascii_bytes):
    sql("CREATE TABLE IF NOT EXISTS d.valid (s VARCHAR(40) CHARSET utf8mb4)")
    with pytest.raises(Exception, match=r"Incorrect string value: .*xFFb"):
        sql(f"INSERT INTO d.valid VALUES (X'{'61' * ascii_bytes}FF{'62' * 9}')")
