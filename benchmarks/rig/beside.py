"""Measures a heavier workload beside the pipeline's own, in turns."""

from benchmarks.rig import system, workload

ROUNDS = 3
SECONDS = 6


def compared(heavy, plain, texts=(workload.TEXT,)):
    rates, sizes = {heavy: [], plain: []}, {}
    for one in rates:
        one.freeze()
    for one, own in (loads := {heavy: texts, plain: (workload.TEXT,)}).items():
        one.tickets_per_s(20, texts=own)
        sizes[one] = round(one.tickets_per_s(100, texts=own) * SECONDS)
    for _ in range(ROUNDS):
        for one, own in loads.items():
            rates[one].append(one.tickets_per_s(sizes[one], texts=own))
    rate, base = (system.median(rates[one]) for one in (heavy, plain))
    return {"broker": heavy.broker, "tickets_per_s": rate, "pipeline_per_s": base, "share": round(rate / base, 3)}
