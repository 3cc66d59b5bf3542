"""The many ways to write a value, in a statement's text or as a parameter.

Bytes that are not UTF-8 are kept in strings as surrogates.
"""

from wire import Binary, LongData, Narrow, Unsigned

ODD_VALUES = [None, 0, 1, -1, Unsigned(1), Unsigned(2**64 - 1), 1.0, 1.5, "1", "1x", "a", "-1"]
ODD_VALUES += [Binary(b"a"), Binary(b"\xff\xfe"), "", 2**63 - 1, -(2**63), "x" * 300]
ODD_PARAMETERS = [b"\xff", b"\x95\x5c", LongData(b"1"), LongData(b"a"), Narrow(-1, 1)]

# The lexer's types change at these.
LIMITS = [str(2**bits + offset) for bits in (31, 32, 63, 64) for offset in (-1, 0, 1)]
ODD_LITERALS = [
    *LIMITS,
    *(f"-{number}" for number in LIMITS),
    *["9" * 30, "9" * 90, "0" * 25 + "1", "-0", "1e400", ".5", "0x01", "0b1", "b'1'", "x'6'"],
    *["TRUE", "NULL", "\\N", "@absent", "?", "", "1a", "1e", "1 1", "1 OR 1", "1, 1", "absent"],
    *["''", "''''", "'\\''", "'\\'", "'a", "'a''", "'\\0'", "'\\%'", "'\\Z'", "'a' OR 'a'", '"'],
    *["'\udcff'", "'a\udcc3'", "'\udce0\udc80\udc80'", "'\udcbf\\'", "'\udcbf\\''", "'\udc95\\'"],
    *["'\udc81'", "'\0'", "'/* a */'", "'; DO 1'", "DATE '2020-01-01'", f"'{'y' * 1100}'"],
]
NUMBER_FORMS = ["0{}", "000000000{}", "+{}", "-{}", "- {}", "--{}", "{}.", "{}.0", "{}.5", "{}e0"]
NUMBER_FORMS += ["'{}'", "'{} '", "({})", "{}+0", "{}/**/", "/*!{}*/", "/*! {} */", " {}", "{}\n"]
STRING_FORMS = ["_utf8mb4{}", "_latin1 {}", "_binary{}", "_gbk{}", "N{}", "{} ''", "''{}", "({})"]
STRING_FORMS += ["{} COLLATE utf8mb4_bin", "BINARY {}", "{} 'a'"]
WRAPPINGS = ["{};", "{} ;  ", "{};;", "{} ", " {}", "\n{}\r\n", "{}\0", "{} -- 1", "{} # 'a'"]
WRAPPINGS += ["/* 1 */ {}", "/* 'a */ {}", "{} /* 2", "{} /*!99999 3 */", "({})", "{} x y", "{}'"]
WRAPPINGS += ["{0}; {0}", "{}; DO 1", "DO 1; {}", "{}; absent", "{}; -- end", "EXPLAIN {}"]


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, Unsigned):
        return str(value.value)
    if isinstance(value, Binary):
        return f"X'{value.value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "''") + "'"
    return repr(value)


def quoted(value):
    """As some drivers write every value."""
    return f"'{literal(value)}'" if isinstance(value, (int, Unsigned)) else literal(value)


def hexadecimal(value):
    return f"0x{value.encode().hex()}" if value and isinstance(value, str) else literal(value)


def odd_literal(random, value):
    plain = literal(value)
    if random.random() < 0.4:
        return random.choice(ODD_LITERALS)
    if random.random() < 0.2:
        return random.choice([quoted, hexadecimal])(value)
    if not isinstance(value, str):
        return random.choice(NUMBER_FORMS).format(plain)
    encoded = value.encode(random.choice(["sjis", "gbk", "latin1"]), "replace")
    return random.choice(
        [
            *(form.format(plain) for form in STRING_FORMS),
            *[plain.replace("''", "\\'"), f'"{value}"', f"'{value}'"] * 2,
            *[f"'{encoded.decode(errors='surrogateescape')}'"] * 4,
        ]
    )


def odd_parameter(random, value):
    if isinstance(value, int) and random.random() < 0.6:
        sizes = [size for size in (1, 2, 4) if value.bit_length() < 8 * size]
        return random.choice([str(value), float(value), *(Narrow(value, size) for size in sizes)])
    return random.choice(ODD_VALUES + ODD_PARAMETERS)


def for_wire(text):
    """Text where it can be, since that is easier to read in a script."""
    data = text.encode(errors="surrogateescape")
    return text if data.decode(errors="replace") == text else data
