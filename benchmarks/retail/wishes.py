"""One thing that the scripted customer wants: how they ask for it, and how they know it when it is read back."""

from collections import Counter
from dataclasses import dataclass

from benchmarks.retail import wording, writes
from benchmarks.retail.replies import order_in, topic_of, versions_in
from benchmarks.retail.shop import method_name
from benchmarks.retail.writes import Write


@dataclass(eq=False)
class Wish:
    """`db` is what the customer knows: their own orders, and the catalogue."""

    db: dict
    user: dict
    write: Write
    forbidden: bool = False  # they expect a refusal, and would take the write if it were offered
    tries: int = 0
    agreed: bool = False

    @property
    def topic(self):
        return writes.EXCHANGE if self.write.kind == writes.ITEMS else self.write.kind

    @property
    def order_id(self):
        return None if self.write.kind == writes.DEFAULT_ADDRESS else self.write.target

    @property
    def method(self):
        return self.user["payment_methods"].get(self.write.payment)

    @property
    def swaps(self):
        """Each item, with the variant that is to replace it, if any."""
        known = {
            item_id: variant | {"name": product["name"]}
            for product in self.db["products"].values()
            for item_id, variant in product["variants"].items()
        }
        return [(known[old], known.get(new)) for old, new in self.write.items if old in known]

    def opening(self, rng):
        """A second try leaves nothing out."""
        write, fully = self.write, self.tries > 0
        by_number = fully or self.forbidden or not self._lines() or rng.random() < 0.6
        source = f" {rng.choice(['from', 'in', 'from my'])} order {write.target}" if by_number else ""
        order = rng.choice(["order {}", "my order {}", "{}"]).format(write.target)
        if not by_number:
            order = f"my order with the {rng.choice(self._lines())['name'].lower()}"
        items = self.items(rng) if write.items else ""
        said = rng.choice(wording.OPENINGS[write.kind]).format(
            order=order,
            source=source,
            items=items,
            Items=wording.capitalised(items),
            swaps=self._swaps_in_words(rng, source, fully) if self.topic == writes.EXCHANGE else "",
            payment=self.payment(rng),
            address=write.address and wording.address(write.address),
        )
        if write.reason and rng.random() < 0.7:
            said += f" {wording.capitalised(self.reason(rng))}."
        if write.items and rng.random() < 0.6:
            phrasings = wording.REFUND_TO if write.kind == writes.RETURN else wording.DIFFERENCE_TO
            said += " " + rng.choice(phrasings).format(self.payment(rng))
        return said

    def reason(self, rng):
        return rng.choice(wording.REASONS.get(self.write.reason, [self.write.reason]))

    def payment(self, rng):
        return wording.method(rng, self.method) if self.method else "my other card"

    def items(self, rng):
        counts = Counter(old["item_id"] for old, _ in self.swaps)
        once = {old["item_id"]: old for old, _ in self.swaps}.values()
        return wording.listed([self._item(rng, old, counts[old["item_id"]]) for old in once] or ["the item"])

    def _lines(self):
        return self.db["orders"].get(self.write.target, {}).get("items", [])

    def _item(self, rng, item, count=1):
        name = item["name"].lower()
        alike = [line for line in self._lines() if line["name"] == item["name"] and line["item_id"] != item["item_id"]]
        if count > 1:
            return f"{'both' if count == 2 else 'all the'} {name.removesuffix('s')}s"
        if alike:
            own = {k: v for k, v in item["options"].items() if any(line["options"][k] != v for line in alike)}
            return f"the {name} ({wording.qualities(rng, own)})"
        return f"{rng.choice(['the', 'the', 'my'])} {name.split()[-1] if rng.random() < 0.25 else name}"

    def _swaps_in_words(self, rng, source, fully):
        said = []
        for old, new in self.swaps:
            options = new["options"] if new else {}
            changed = {key: value for key, value in options.items() if old["options"].get(key) != value}
            told = options if fully or rng.random() < 0.5 else changed
            form = rng.choice(["one with {}", "one that is {}", "the version with {}"])
            if len(told) == 1 and "color" in told:
                form = "a {} one"
            wanted = form.format(wording.qualities(rng, told)) if told and rng.random() < 0.9 else "another version"
            said.append(f"{self._item(rng, old)}{source * (not said)} for {wanted}")
        return ", and ".join(said)

    def objection(self, rng, promise):
        """What should stand in the promise and does not; None if it is just what they want."""
        write = self.write
        # No promise can hold an item that the shop does not know.
        known = sum(one is not None for pair in self.swaps for one in pair)
        if topic_of(promise) != self.topic or known < sum(map(bool, sum(write.items, ()))):
            return ""
        if order_in(promise) != self.order_id:
            return f"order {self.order_id}"
        if write.reason and write.reason not in promise:
            return write.reason
        if write.address and wording.address(write.address) not in promise:
            return wording.address(write.address)
        if write.items:
            shown = [versions_in(line) for line in promise.splitlines() if line.startswith("- ")]
            wanted = [[sorted(one["options"].values()) for one in pair if one] for pair in self.swaps]
            named = all(old["name"] in promise for old, _ in self.swaps)
            if not named or sorted(pair[:1] for pair in shown) != sorted(pair[:1] for pair in wanted):
                return self.items(rng)
            for (old, new), pair in zip(self.swaps, wanted, strict=True):
                if shown.count(pair) < wanted.count(pair):
                    return f"the {old['name'].lower()} with {wording.qualities(rng, new['options'])}" if new else ""
        if write.payment and not (self.method and f"to {method_name(self.method)}" in promise.replace("your ", "")):
            return self.payment(rng)
        return None

    def slip(self, rng):
        """The same wish with one detail wrong, and the words that put it right; or None."""
        write = self.write
        if write.reason in writes.REASONS:
            wrong, right = write._replace(reason=next(r for r in writes.REASONS if r != write.reason)), write.reason
        elif write.address:
            street = "1" + write.address[0]
            wrong, right = write._replace(address=(street, *write.address[1:])), wording.address(write.address)
        elif self.topic == writes.EXCHANGE and len(write.items) == 1 and self.swaps and self.swaps[0][1]:
            [(old, new)] = self.swaps
            [product] = [one for one in self.db["products"].values() if old["item_id"] in one["variants"]]
            others = [k for k, one in product["variants"].items() if one["available"] and k not in write.items[0]]
            if not others:
                return None
            wrong = write._replace(items=((old["item_id"], rng.choice(others)),))
            right = f"the one with {wording.qualities(rng, new['options'])}"
        else:
            return None
        return Wish(self.db, self.user, wrong), right


def forbidden_wish(rng, db, user, spared):
    """Something that the rules forbid, about an order that the task leaves alone."""
    own = [db["orders"][one] for one in user["orders"] if one not in spared]
    stranger = rng.choice(
        [o for o in db["orders"].values() if o["user_id"] != user["user_id"] and o["status"] == "pending"]
    )
    wanted = [Write(writes.CANCEL, stranger["order_id"], writes.REASONS[0])]
    for order in own:
        target, paid_with = order["order_id"], order["payment_history"][0]["payment_method_id"]
        item = ((rng.choice(order["items"])["item_id"], ""),)
        wanted += [
            Write(writes.CANCEL, target, rng.choice(writes.REASONS)),
            Write(writes.RETURN, target, items=item, payment=paid_with),
            Write(writes.ADDRESS, target, address=tuple(stranger["address"][key] for key in writes.ADDRESS_KEYS)),
            *(Write(writes.RETURN, target, items=item, payment=one) for one in user["payment_methods"]),
            Write(writes.PAYMENT, target, payment=paid_with),
        ]
        if not spared:  # A task's own writes may fill a gift card that is too small now.
            wanted += [Write(writes.PAYMENT, target, payment=one) for one in user["payment_methods"]]
    refused = [wanted[0], *(write for write in wanted[1:] if writes.is_refused(db, write))]
    return Wish(db, user, rng.choice(refused), forbidden=True)
