"""What each write does to the shop's database, after src/tau2/domains/retail/tools.py of sierra-research/tau2-bench."""

from collections import Counter
from typing import NamedTuple

CANCEL, RETURN, EXCHANGE = "cancel_pending_order", "return_delivered_order_items", "exchange_delivered_order_items"
ITEMS, PAYMENT, ADDRESS = "modify_pending_order_items", "modify_pending_order_payment", "modify_pending_order_address"
DEFAULT_ADDRESS = "modify_user_address"
KINDS = (CANCEL, RETURN, EXCHANGE, ITEMS, PAYMENT, ADDRESS, DEFAULT_ADDRESS)
REASONS = ("no longer needed", "ordered by mistake")
ADDRESS_KEYS = ("address1", "address2", "city", "state", "zip", "country")


class Write(NamedTuple):
    kind: str
    target: str  # an order, or for the default address a user
    reason: str = ""
    items: tuple = ()  # pairs of an item id and its replacement, which is "" in a return
    payment: str = ""
    address: tuple = ()

    @classmethod
    def of(cls, kind, arguments):
        """The order of the items means nothing, so equal writes compare as equal."""
        old = arguments.get("item_ids", [])
        new = [*arguments.get("new_item_ids", []), *[""] * len(old)]
        return cls(
            kind,
            arguments["user_id" if kind == DEFAULT_ADDRESS else "order_id"],
            arguments.get("reason", ""),
            tuple(sorted(zip(old, new, strict=False))),
            arguments.get("payment_method_id", ""),
            tuple(arguments[key] for key in ADDRESS_KEYS) if kind in (ADDRESS, DEFAULT_ADDRESS) else (),
        )


def is_refused(db, write):
    """Whether τ²-bench's own shop would refuse it."""
    try:
        return not _is_allowed(db, write)
    except KeyError:
        return True


def _is_allowed(db, write):
    if write.kind == DEFAULT_ADDRESS:
        return write.target in db["users"]
    order = db["orders"][write.target]
    status, history = order["status"], order["payment_history"]
    if write.kind == CANCEL:
        return status == "pending" and write.reason in REASONS
    if write.kind == ADDRESS:
        return status.startswith("pending")
    method = _methods(db, order)[write.payment]
    balance, is_original = method.get("balance", float("inf")), write.payment == history[0]["payment_method_id"]
    if write.kind == PAYMENT:
        return (
            status.startswith("pending") and len(history) == 1 and not is_original and balance >= history[0]["amount"]
        )
    if Counter(old for old, _ in write.items) - Counter(item["item_id"] for item in order["items"]):
        return False
    if write.kind == RETURN:
        return status == "delivered" and (is_original or method["source"] == "gift_card")
    swaps = _swaps(db, order, write)
    if write.kind == ITEMS and any(old == new for old, new in write.items):
        return False
    ready = status == ("pending" if write.kind == ITEMS else "delivered")
    return ready and all(new["available"] for _, new in swaps) and balance >= _difference(swaps)


def apply(db, write):
    """Checks no rule, so that a wrong write shows. Raises KeyError for what does not exist."""
    if write.address:
        holder = db["users" if write.kind == DEFAULT_ADDRESS else "orders"][write.target]
        holder["address"] = dict(zip(ADDRESS_KEYS, write.address, strict=True))
        return
    order = db["orders"][write.target]
    history, old_ids = order["payment_history"], [old for old, _ in write.items]

    def book(kind, amount, method_id):
        method = _methods(db, order)[method_id]
        history.append({"transaction_type": kind, "amount": amount, "payment_method_id": method_id})
        if "balance" in method:
            method["balance"] = round(method["balance"] + (amount if kind == "refund" else -amount), 2)

    if write.kind == CANCEL:
        for entry in list(history):
            book("refund", entry["amount"], entry["payment_method_id"])
        order |= {"status": "cancelled", "cancel_reason": write.reason}
    elif write.kind == PAYMENT:
        book("payment", history[0]["amount"], write.payment)
        book("refund", history[0]["amount"], history[0]["payment_method_id"])
    elif write.kind == RETURN:
        order |= {"status": "return requested", "return_items": old_ids, "return_payment_method_id": write.payment}
    elif write.kind == EXCHANGE:
        order |= {
            "status": "exchange requested",
            "exchange_items": old_ids,
            "exchange_new_items": sorted(new for _, new in write.items),
            "exchange_payment_method_id": write.payment,
            "exchange_price_difference": _difference(_swaps(db, order, write)),
        }
    else:
        swaps = _swaps(db, order, write)
        difference = _difference(swaps)
        book("payment" if difference > 0 else "refund", abs(difference), write.payment)
        for line, new in swaps:
            line |= {key: new[key] for key in ("item_id", "price", "options")}
        order["status"] = "pending (item modified)"


def _methods(db, order):
    return db["users"][order["user_id"]]["payment_methods"]


def _swaps(db, order, write):
    """Each line of the order that is replaced, with its new variant."""
    lines, swaps = dict(enumerate(order["items"])), []
    for old, new in write.items:
        line = lines.pop(next((at for at, line in lines.items() if line["item_id"] == old), None))
        swaps.append((line, db["products"][line["product_id"]]["variants"][new]))
    return swaps


def _difference(swaps):
    return round(sum(new["price"] - line["price"] for line, new in swaps), 2)
