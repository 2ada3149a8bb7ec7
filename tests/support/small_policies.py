"""Policies for the planner's tests."""

from pathlib import Path

from ticketplan.planner.policy.parser import parse_policy

SHOP = (Path(__file__).parents[1] / "planner" / "shop.yaml").read_text()


def moods(path):
    return [("Thanks a lot", "calm"), ("This is outrageous", " Furious")]


def shop(text=SHOP, **options):
    return parse_policy(text, "shop.yaml", **{"read_examples": moods} | options)


def shop_facts(**changes):
    known = {"mood": "calm", "hurry": "low", "has_receipt": True, "is_owner": False}
    return shop().starting_facts() | known | changes


def small(body):
    return parse_policy(f"version: 1\nname: small\n{body}", "small.yaml")
