"""Taking times, and setting them in a row."""

import time

SHORT = 0.1  # seconds


def seconds(job, *arguments, **named):
    """The best of up to three tries: a short job is repeated, because noise matters more to it."""
    times = []
    while len(times) < 3 and sum(times) < SHORT:
        started = time.perf_counter()
        job(*arguments, **named)
        times.append(time.perf_counter() - started)
    return min(times)


def cell(ours, yardstick=None):
    shown = f"{ours:.2f} s" if ours >= 1 else f"{1000 * ours:.3g} ms"
    return f"{shown} ({float(f'{ours / yardstick:.2g}'):g}×)" if yardstick else shown


def row(name, tables, measure):
    """`measure` takes the name and a table, and gives the cell."""
    return {"": name} | {str(table): measure(name, table) for table in tables}
