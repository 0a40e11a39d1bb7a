import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offline.linking.pages import RawPage

FILMS = {
    "godfather": "Godfather, The (1972)",
    "godfather2": "Godfather: Part II, The (1974)",
    "heat": "Heat (1995)",
    "amelie": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "seven": "Seven (a.k.a. Se7en) (1995)",
    "dune84": "Dune (1984)",
    "dune21": "Dune (2021)",
    "toy": "Toy Story (1995)",
    "toy2": "Toy Story 2 (1999)",
    "runner": "Blade Runner (1982)",
    "runner2049": "Blade Runner 2049 (2017)",
    "contact": "Contact (1997)",
    "spider": "Spider-Man (2002)",
    "500": "(500) Days of Summer (2009)",
    "1917": "1917 (2019)",
    "willy": "Free Willy (1993)",
    "alien": "Alien (1979)",
    "it": "It (2017)",
    "genius": "Genius (2016)",
    "matrix": "Matrix, The (1999)",
    "2012": "2012 (2009)",
    "empire": "Empire (2002)",
    "solo": "Solo (1996)",
    "company": "In the Company of Men (1997)",
    "company2010": "Company Men, The (2010)",
}
BOOKS = {
    "dune": ("Dune (Dune, #1)", {"authors": "Frank Herbert", "publication_year": 1965}),
    "messiah": ("Dune Messiah (Dune, #2)", {"authors": "Frank Herbert", "publication_year": 1969}),
    "hobbit": ("The Hobbit", {"authors": "Tolkien, J.R.R.", "publication_year": 1937}),
    "wells": ("The Invisible Man", {"authors": "H. G. Wells"}),
    "ellison": ("Invisible Man", {"authors": "Ralph Ellison"}),
    "omens": ("Good Omens", {"authors": "Terry Pratchett, Neil Gaiman"}),
    "sapiens": ("Sapiens: A Brief History of Humankind", {"authors": ["Yuval Noah Harari"]}),
    "1984": ("1984", {"authors": "George Orwell", "publication_year": 1949}),
    "emma": ("Emma", {"authors": "Jane Austen"}),
}
MUSIC = {
    "adele": ("Hello", {"artist": "Adele"}),
    "richie": ("Hello", {"artist": "Lionel Richie"}),
    "yesterday": ("Yesterday (Remastered 2009)", {"artist": "The Beatles"}),
    "queen": ("Greatest Hits", {"artist": "Queen"}),
    "weezer": ("Weezer", {"artist": "Weezer"}),
    "joga": "Björk - Jóga",
}
SHOP = {
    "xm4": ("Sony WH-1000XM4 Wireless Noise Cancelling Headphones", {"brand": "Sony"}),
    "xm5": ("Sony WH-1000XM5 Wireless Noise Cancelling Headphones", {"brand": "Sony"}),
    "128": ("iPhone 13 (128GB)", {"brand": "Apple"}),
    "256": ("iPhone 13 (256GB)", {"brand": "Apple"}),
    "pro": ("iPhone 13 Pro (128GB)", {"brand": "Apple"}),
    "s21": "Samsung Galaxy S21",
    "red": ("Trail Running Jacket", {"colour": "Red"}),
    "blue": ("Trail Running Jacket", {"colour": "Blue"}),
    "green": ("Merino Wool Socks", {"colour": "Green"}),
    "oil": "Extra Virgin Olive Oil 500 ml",
}
SCRIPTS = {
    "brother": ("Брат", {"year": "1997"}),
    "brother2": ("Брат 2", {"year": "2000"}),
    "spirited": ("千と千尋の神隠し", {"release_date": "2001-07-20"}),
    "earth": ("流浪地球", {"year": 2019}),
    "parasite": ("기생충", {"year": 2019.0}),
    "dangal": ("दंगल", {"year": 2016}),
    "dogtooth": ("Κυνόδοντας", {"year": 2009}),
}


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("The Godfather (1972) - IMDb", "godfather"),
        ("The Godfather - Wikipedia", "godfather"),
        ("Godfather, The (1972)", "godfather"),
        ("The Godfather Part 2 (1974)", "godfather2"),
        ("The Godfather Part III (1990)", None),
        ("Watch Heat online | Flixy", "heat"),
        ("Amazon.com: Heat", "heat"),
        ("Heat", "heat"),
        ("<b>Heat</b> \x1b[31m(1995)\x1b[0m", "heat"),
        ("BLADE RUNNER (1983)", "runner"),
        ("Blade Runner (1984)", None),
        ("Heat (1986)", None),
        ("The Heat (2013)", None),
        ("Heat pump prices | Boilers", None),
        ("Miami Heat - Wikipedia", None),
        ("Le fabuleux destin d’Amelie Poulain (2001)", "amelie"),
        ("Am&eacute;lie (2001)", "amelie"),
        ("Se7en (1995) ⭐ 8.6 | Crime, Drama", "seven"),
        ("Dune (2021 film) - Wikipedia", "dune21"),
        ("Dune - Wikipedia", None),
        (RawPage("Dune - Wikipedia", "Dune is a 1984 film by David Lynch."), "dune84"),
        (RawPage("Dune | Flixy", slug="dune-2021"), "dune21"),
        (RawPage("Dune | Flixy", slug="2021"), None),
        (RawPage("", "Blade Runner is a 1982 film."), "runner"),
        (RawPage("Flixy", "Blade Runner is a 1982 film."), "runner"),
        (RawPage("Heat", "Heat is a 1972 film."), None),
        ("Toy Story Two", "toy2"),
        ("Toy Story II (1999)", "toy2"),
        ("Toy Story 3", None),
        ("Blade Runner 2049", "runner2049"),
        ("Contact | Flixy", None),
        ("Contact (1997) | Flixy", "contact"),
        ("Spiderman (2002)", "spider"),
        ("Spider-Man: Homecoming", None),
        ("500 Days of Summer", "500"),
        ("1917 (2019)", "1917"),
        ("Watch Free Willy free online", "willy"),
        ("Aliens", None),
        ("Alien: Covenant - Wikipedia", None),
        ("It (2017) - IMDb", "it"),
        ("Genius (2016) - IMDb", "genius"),
        ("The Matrix Reloaded", None),
        ("The Matrix | Flixy", "matrix"),
        ("Free Willy - Flixy", "willy"),
        ("Flixy: Free Willy (1993)", "willy"),
        ("Argo - Film 2012 - Flixy", None),
        ("2012 | Argo", None),
        ("2012 (2009) | Flixy", "2012"),
        ("Hero (2002) Review | Empire", None),
        ("Flixy | Empire (2002)", "empire"),
        ("Free Solo - Wikipedia", None),
        ("Heat (1995) ending explained", "heat"),
        ("Alien (TV series) - Wikipedia", None),
        ("Solo free online", "solo"),
        ("In the Company of Men", "company"),
        ("Blade Runner on Netflix", "runner"),
        ("", None),
    ],
)
def test_films(linked, page, item):
    assert linked(FILMS, page) == item


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("Dune by Frank Herbert | Goodreads", "dune"),
        ("Dune (2005) by Frank Herbert", "dune"),
        ("Dune (novel) - Wikipedia", "dune"),
        ("Dune by Brian Herbert", None),
        ("Dune Messiah - Frank Herbert - Bookly", "messiah"),
        ("Children of Dune by Frank Herbert", None),
        ("Frank Herbert - Wikipedia", None),
        ("Amazon.com: The Hobbit: 9780547928227: Tolkien, J. R. R.: Books", "hobbit"),
        ("The Hobbit | Bookly", "hobbit"),
        ("Invisible Man by H.G. Wells", "wells"),
        ("The Invisible Man - Ralph Ellison", "ellison"),
        ("Good Omens by Neil Gaiman", "omens"),
        ("Sapiens by Yuval Noah Harari", "sapiens"),
        ("1984 by George Orwell", "1984"),
        ("Jane Austen's Emma | Bookly", "emma"),
        ("Emma - Alexander McCall Smith", None),
    ],
)
def test_books(linked, page, item):
    assert linked(BOOKS, page) == item


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("Adele - Hello (Official Music Video) - YouTube", "adele"),
        ("Hello - song and lyrics by Lionel Richie | Spotify", "richie"),
        ("Hello by Adele on Apple Music", "adele"),
        ("Hello by Adele @ Tunely", "adele"),
        ("Hello | Spotify", None),
        ("Evanescence - Hello", None),
        ("Beatles – Yesterday Lyrics", "yesterday"),
        ("Greatest Hits | Adele", None),
        ("ABBA - Greatest Hits", None),
        ("Weezer - Buddy Holly", None),
        ("Joga - Bjork | Tunely", "joga"),
    ],
)
def test_music(linked, page, item):
    assert linked(MUSIC, page) == item


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("Amazon.com: Sony WH1000XM4 Wireless Headphones : Electronics", "xm4"),
        ("Buy Sony WH-1000XM5 Headphones | Gadgetry", "xm5"),
        ("Sony WH-1000XM3 Wireless Noise Cancelling Headphones", None),
        ("Sony WF-1000XM4 Wireless Noise Cancelling Headphones", None),
        ("Case for Sony WH-1000XM4 Wireless Noise Cancelling Headphones", None),
        ("Sony Wireless Noise Cancelling Headphones", None),
        ("Apple iPhone 13 256 GB", "256"),
        ("Apple iPhone 13 Pro, 128GB | Gadgetry", "pro"),
        ("iPhone 13 Pro Max (128GB)", None),
        ("iPhone 13 - 512GB", None),
        ("iPhone 13", None),
        ("Samsung Galaxy S21+", None),
        ("Trail Running Jacket - Blue | Outfitters", "blue"),
        ("Trail Running Jacket - Green | Outfitters", None),
        ("Extra Virgin Olive Oil, 500ml", "oil"),
        ("Extra Virgin Olive Oil, 750ml", None),
    ],
)
def test_products(linked, page, item):
    assert linked(SHOP, page) == item


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("БРАТ (1997) — Кинопоиск", "brother"),
        ("Брат 2 — Википедия", "brother2"),
        ("Брат (2010)", None),
        ("千と千尋の神隠し - Wikipedia", "spirited"),
        ("《流浪地球》（2019）｜豆瓣", "earth"),
        ("流浪地球2", None),
        ("기생충 (2019) | 왓챠", "parasite"),
        ("दंगल (2016)", "dangal"),
        ("ΚΥΝΟΔΟΝΤΑΣ (2009)", "dogtooth"),
    ],
)
def test_other_scripts_with_the_year_in_a_column(linked, page, item):
    assert linked(SCRIPTS, page) == item


def test_a_sites_own_words_are_learned_from_the_log(linked):
    log = [
        f"Regarder {name} en VF - CinéFlux" for name in ("Heat", "Toy Story", "Jaws", "Big", "Rocky", "Fargo")
    ]
    assert linked(FILMS, log[0]) is None
    assert linked(FILMS, log[0], log) == "heat"


def test_a_series_or_a_site_about_other_things_lends_no_furniture(linked):
    for template in ("{} jobs near you | Hirely", "Doctor Who: {}"):
        log = [template.format(name) for name in ("Heat", "Nurse", "Blink", "Rose", "Chef", "Driver")]
        assert linked(FILMS, log[0], log) is None


def test_a_much_viewed_title_or_artist_is_not_taken_for_a_site(linked):
    log = [f"{word} {number} - Adele" for number in range(40) for word in ("Song", "Track")]
    assert linked(MUSIC, "Hello - Adele", log) == "adele"
    log = [f"Heat (1995) - {page}" for page in ("Cast", "Plot", "Reviews", "Trivia", "Quotes", "Awards")]
    assert linked(FILMS, log[0], log) == "heat"


def test_an_unlisted_author_who_recurs_is_not_taken_for_a_site(linked):
    titles = ("Emma", "Good Omens", "Tea Time", "Bertie", "Corduroy", "Espresso")
    log = [f"{title} - Kindle edition by Alexander Smith" for title in titles]
    assert linked(BOOKS, log[1], log) is None


def test_a_site_that_credits_authors_links_to_a_catalogue_without_them(linked):
    catalogue = {"omens": "Good Omens", "stand": "Stand by Me", "other": "The Stand"} | {
        number: f"Book {number}" for number in range(9)
    }
    titles = ("Good Omens", "Stand by Me", "Emma", "Ulysses", "Beloved", "Book 100")
    authors = ("Neil Gaiman", "Sheila Flanagan", "Jane Austen", "James Joyce", "Toni Morrison", "Ann Lee")
    log = [f"{title} by {author} | Goodreads" for title, author in zip(titles, authors, strict=True)]
    log.append("Good Omens | Goodreads")
    assert [linked(catalogue, page, log) for page in log[:3]] == ["omens", "stand", None]


def test_a_site_is_learned_from_titles_with_both_a_year_and_a_brand(linked):
    models = ("Civic", "Accord", "Jazz", "Pilot", "Odyssey")
    cars = {model: (model, {"make": "Honda", "year": 2008}) for model in models}
    log = [f"Used 2008 Honda {model} listings - Autos" for model in models]
    assert linked(cars, log[0], log) == "Civic"


def test_one_word_needs_confirming_on_a_site_about_other_things(linked):
    log = [f"Notice {number} | City of Austin" for number in range(30)]
    assert linked(FILMS, "Alien | City of Austin", log) is None
    assert linked(FILMS, "Alien (1979) | City of Austin", log) == "alien"


def test_a_catalogue_of_single_words_makes_no_site_off_topic(linked):
    games = {name: name for name in (f"Catan{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")}
    log = [f"{name} | Meeple" for name in games]
    assert linked(games, "Catanb | Meeple", log) == "Catanb"


@pytest.mark.parametrize(
    ("page", "item"),
    [
        ("Terra Desk Lamp | Shoply", "Terra Desk Lamp"),
        ("Terra Desk Lamp (2-Pack) | Shoply", "Terra Desk Lamp (2-Pack)"),
        ("Terra Desk Lamp (Navy)", "Terra Desk Lamp - Navy"),
        ("Nimbus Water Bottle - Navy | Shoply", None),
    ],
)
def test_a_plain_product_and_its_variants_are_told_apart(linked, page, item):
    titles = ["Terra Desk Lamp", "Terra Desk Lamp (2-Pack)", "Nimbus Water Bottle"]
    titles += [f"Terra {kind} - Navy" for kind in ("Desk Lamp", "Tent", "Jacket")]
    assert linked({title: title for title in titles}, page) == item


@settings(max_examples=60)
@given(st.lists(st.text("ab 12(),:-|é千", max_size=20), max_size=4), st.text(max_size=30))
def test_no_other_title_takes_a_page_from_the_item_that_it_names(linked, others, noise):
    catalogue = {"heat": "Heat (1995)", **dict(enumerate(others))}
    assert linked(catalogue, "Heat (1995) | Flixy", [noise, *others]) == "heat"
    assert all(linked(catalogue, page) != "heat" for page in others)
