import datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reader_jax.text.values import Value, read_date, read_quantity, whole

DATES = {
    "1961": "1961",
    "476": "0476",
    "AD 79": "0079",
    "79 CE": "0079",
    "May 1961": "1961-05",
    "05/1961": "1961-05",
    "1961-05": "1961-05",
    "4 May 1961": "1961-05-04",
    "MAY 4, 1961": "1961-05-04",
    "Sept. 22, 2014": "2014-09-22",
    "15th April, 1940": "1940-04-15",
    "the 3rd of May, 2020": "2020-05-03",
    "Fourth of July, 1931": "1931-07-04",
    "the twenty-first of June 1931": "1931-06-21",
    "Friday, 3 May 2021": "2021-05-03",
    "May 3, 2020 at 10:30": "2020-05-03",
    "2020 June 12": "2020-06-12",
    "2020-03-04": "2020-03-04",
    "2020/03/04": "2020-03-04",
    "2020-03-04T23:00:00Z": "2020-03-04",
    "13/04/2020": "2020-04-13",
    "01/22/2016": "2016-01-22",
    "04/04/2020": "2020-04-04",
    "29.2.1940": "1940-02-29",
}
UNSURE_DATES = [
    *("03/04/2020", "4.5.1961", "10.12.25", "2020-13-04", "31 February 2020", "29.2.1900"),
    *("the 1990s", "1990's", "May 2020s", "2019–20", "2010-2011", "1999-00", "2020/21", "2011-12"),
    *("3-5 May 2020", "May-June 2020", "May 3/4, 2020", "the first and second of May 2020"),
    *("4 May", "May", "15", "'98", "May 3, 20", "spring 2015", "Q3 2020", "c. 1500", "0000"),
    *("44 BC", "1200 BCE", "1200 B.C.", "1,200", ""),
]
QUANTITIES = {
    "12,400": ("12400", None),
    "12 345 678": ("12345678", None),
    "0.50": ("0.5", None),
    ".5": ("0.5", None),
    "100": ("100", None),
    "−5 °C": ("-5", "°C"),
    "-$5": ("-5", "$"),
    "12%": ("12", "%"),
    "6 per cent": ("6", "per cent"),
    "$4.2 billion": ("4200000000", "$"),
    "HK$1,942 million": ("1942000000", "HK$"),
    "£85m": ("85000000", "£"),
    "€2.1bn": ("2100000000", "€"),
    "$5k": ("5000", "$"),
    "CHF 150m": ("150000000", "CHF"),
    "SFr3.3bn": ("3300000000", "SFr"),
    "RM7.8 billion": ("7800000000", "RM"),
    "Rs 42 crore": ("420000000", "Rs"),
    "1.04 billion euros": ("1040000000", "euros"),
    "4 million-strong": ("4000000", "strong"),
    "188 m": ("188", "m"),
    "5mm": ("5", "mm"),
    "14 km²": ("14", "km²"),
    "5 m3": ("5", "m3"),
    "90 km/h": ("90", "km/h"),
    "5 miles north": ("5", "miles north"),
    "18 months": ("18", "months"),
    "2,744-metre": ("2744", "metre"),
    "4,200 light-years": ("4200", "light-years"),
    "9.58 seconds": ("9.58", "seconds"),
    "8 metres per second": ("8", "metres per second"),
    "Twenty-seven": ("27", None),
    "two hundred and five": ("205", None),
    "a million": ("1000000", None),
    "two crore": ("20000000", None),
    "forty-one years": ("41", "years"),
    "five-year": ("5", "year"),
    "one billion-dollar": ("1000000000", "dollar"),
}
UNSURE_QUANTITIES = [
    *("5-10", "5 to 10", "5–10 million", "$5 million-$10 million", "two or three", "3–2", "3:42"),
    *("10+", "5 million+", "100-odd", "about 5", "hundreds", "millions", "5 millions", "1990s"),
    *("1,5", "1,5 million", "1,2345", "2.5.1", "5m", "5k", "5m euros", "5 m people"),
    *("1/2", "1½", "one third", "two-thirds", "2 fifths", "one and a half", "half a million"),
    *("two dozen", "three point five", "nineteen eighty", "6 ft 2 in", "six feet two"),
    *("1st", "22nd", "3rd", "500,000th", "twenty first", "o", ""),
]


@pytest.mark.parametrize(("words", "iso"), DATES.items())
def test_a_date_is_as_exact_as_its_words(words, iso):
    assert read_date(words) == Value(iso, "date")


@pytest.mark.parametrize("words", UNSURE_DATES)
def test_a_date_with_no_sure_value_stays_text(words):
    assert read_date(words) == Value(words, "text")


@given(st.dates(datetime.date(1000, 1, 1)), st.sampled_from("/.-"))
def test_day_and_month_are_never_guessed(day, mark):
    is_sure = day.day > 12 or day.day == day.month
    for first, second in (day.day, day.month), (day.month, day.day):
        words = f"{first:02}{mark}{second:02}{mark}{day.year}"
        assert read_date(words).text == (day.isoformat() if is_sure else words)
    assert read_date(f"{day.day} {day:%B %Y}").text == day.isoformat()


@pytest.mark.parametrize(("words", "value"), QUANTITIES.items())
def test_a_quantity_is_a_plain_decimal_with_its_unit(words, value):
    assert read_quantity(words) == Value(value[0], "quantity", value[1])


@pytest.mark.parametrize("words", UNSURE_QUANTITIES)
def test_a_quantity_with_no_sure_value_stays_text(words):
    assert read_quantity(words) == Value(words, "text")


@given(st.decimals(-(10**12), 10**12, places=3))
def test_a_number_keeps_every_digit(number):
    assert Decimal(read_quantity(f"{number:,f} million tonnes").text) == number * 10**6


PIECES = [*"0123456789 .,:/-$m", "2020", "May ", "one ", "million ", "th", "½", "٣", "9" * 30]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_words_give_a_value_or_themselves(words):
    date, quantity = read_date(words), read_quantity(words)
    assert date == Value(words, "text") or datetime.date.fromisoformat(f"{date.text}-01-01"[:10])
    assert quantity == Value(words, "text") or Decimal(quantity.text).is_finite()


@pytest.mark.parametrize(
    ("text", "tagged", "is_date", "expected"),
    [
        ("It lost -$4.2 billion in 2020.", "4.2", False, "-$4.2 billion"),
        ("It has 12,400 people.", "400", False, "12,400"),
        ("It is 310 metres tall.", "310 metres", False, "310 metres"),
        ("They won 3 -1 away.", "1", False, "1"),
        ("It opened on 03/04/2020.", "2020", True, "03/04/2020"),
        ("He reigned 1914-1918.", "1918", True, "1918"),
    ],
)
def test_a_part_of_a_number_grows_to_the_whole(text, tagged, is_date, expected):
    start = text.index(tagged)
    assert text[slice(*whole(text, (start, start + len(tagged)), is_date=is_date))] == expected
