"""Support messages, and two catalogues of seeded products."""

import numpy as np
import pandas as pd
import pytest

import wordmover as wm

MESSAGES = {
    "cards": [
        *("The cash machine kept my card", "I lost my debit card", "My card was declined at the shop"),
        *("How do I order a new card?", "My card was stolen"),
    ],
    "login": [
        *("I forgot my password", "I cannot log in to my account", "The app says my username is wrong"),
        *("Reset my password please", "I am locked out of the app"),
    ],
    "refunds": [
        *("I want my money back", "When will I get my refund?", "The seller refunded me but I see nothing"),
        *("Please reverse this payment", "I returned the item and need a refund"),
    ],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def messages():
    return pd.DataFrame([{"text": text, "label": label} for label, some in MESSAGES.items() for text in some])


@pytest.fixture(scope="session")
def classifier(messages):
    return wm.Classifier().fit(messages.text, messages.label)


@pytest.fixture(scope="session")
def shops():
    """Left row i is right row i, but the last ten have no partner. Only the price tells a bundle apart."""
    random, left, right, bundles = np.random.default_rng(0), [], [], []
    for at in range(60):
        brand, thing = random.choice(["Sony", "Bose", "Canon"]), random.choice(["speaker", "camera", "lamp"])
        letters, digits = "".join(random.choice(list("KLMXZ"), 3)), random.integers(100, 1000)
        price, name = int(random.integers(20, 500)), f"{brand} {letters}{digits} {thing}"
        left.append({"id": f"L{at}", "name": name, "price": price})
        right.append(
            {"id": f"R{at}", "title": f"{thing} {letters}-{digits} new", "price": f"${price + 1}.00"}
        )
        bundles.append({"id": f"B{at}", "title": name, "price": f"${4 * price:,}.00"})
    return pd.DataFrame(left), pd.DataFrame(right[:50] + bundles)


@pytest.fixture(scope="session")
def matcher(shops):
    return wm.Matcher().fit_join(*shops, [(f"L{at}", f"R{at}") for at in range(30)])
