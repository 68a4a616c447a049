#!/usr/bin/env python3
"""A shop that credits each deposit once and makes each payout once, however often it is killed.

It needs only `tamandua wallet serve --from NAME`. A customer's number is the tag of their address.

- A page's credits and its cursor are saved in one database transaction, so neither is without the other.
- A payout's id is its Idempotency-Key, so the chain remembers it even if this database forgets.
"""

from __future__ import annotations

import argparse
import json
import sqlite3
import sys
import time
from decimal import Decimal
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

UNITS_PER_TAM = 1_000_000
PAUSE_SECONDS = 0.2
TIMEOUT_SECONDS = 90
# The payout itself is wrong, so to send it again would not help.
HOPELESS = (400, 422)

SCHEMA = """
CREATE TABLE IF NOT EXISTS feed (only INTEGER PRIMARY KEY, cursor TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS customers (tag TEXT PRIMARY KEY, units INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS payouts (
    id TEXT PRIMARY KEY, payee TEXT NOT NULL, amount TEXT NOT NULL, receipt TEXT, refusal TEXT
);
INSERT OR IGNORE INTO feed VALUES (1, '0');
"""


class Wallet:
    """The routes of `wallet serve`."""

    def __init__(self, url: str, token_file: Path) -> None:
        self.url = url
        self.token_file = token_file
        # The token must not go to a proxy that the environment names.
        self.opener = build_opener(ProxyHandler({}))

    def call(self, path: str, body: dict[str, str] | None = None, key: str | None = None) -> Any:
        headers = {"Authorization": f"Bearer {self.token_file.read_text().strip()}"}
        if key is not None:
            headers["Idempotency-Key"] = key
        data = None if body is None else json.dumps(body).encode()
        with self.opener.open(Request(self.url + path, data, headers), timeout=TIMEOUT_SECONDS) as answer:
            return json.load(answer)

    def account(self) -> str:
        return str(self.call("/v1/status")["payer"])


def credit_deposits(db: sqlite3.Connection, wallet: Wallet) -> None:
    (cursor,) = db.execute("SELECT cursor FROM feed").fetchone()
    # Anyone can make an asset, so a shop names the currencies that it takes.
    page = wallet.call(f"/v1/payments/{wallet.account()}?" + urlencode({"after": cursor, "asset": "TAM"}))
    if not page["complete"]:
        print("the archives are hiding payments; waiting for one that does not", file=sys.stderr)
        return
    with db:
        # A second copy of the shop may have got there first.
        if db.execute("UPDATE feed SET cursor = ? WHERE cursor = ?", (page["cursor"], cursor)).rowcount == 0:
            return
        for payment in page["payments"]:
            db.execute(
                "INSERT INTO customers VALUES (?, ?) ON CONFLICT (tag) DO UPDATE SET units = units + excluded.units",
                (payment["tag"] or "untagged", int(Decimal(payment["amount"]) * UNITS_PER_TAM)),
            )


def make_payouts(db: sqlite3.Connection, wallet: Wallet) -> None:
    owed = db.execute("SELECT id, payee, amount FROM payouts WHERE receipt IS NULL AND refusal IS NULL").fetchall()
    for payout, payee, amount in owed:
        try:
            sent = wallet.call("/v1/sends", {"to": payee, "amount": amount}, key=f"payout-{payout}")
        except HTTPError as error:
            refusal = json.load(error)["error"]["message"]
            print(f"payout {payout}: {refusal}", file=sys.stderr)
            if error.code in HOPELESS:
                with db:
                    db.execute("UPDATE payouts SET refusal = ? WHERE id = ?", (refusal, payout))
            continue
        if sent["status"] == "committed":
            with db:
                db.execute("UPDATE payouts SET receipt = ? WHERE id = ?", (sent["id"], payout))


def run(db: sqlite3.Connection, wallet: Wallet) -> None:
    while True:
        for step in (credit_deposits, make_payouts):
            try:
                step(db, wallet)
            except (OSError, HTTPException) as error:
                print(f"the wallet did not answer: {error}", file=sys.stderr)
        time.sleep(PAUSE_SECONDS)


def report(db: sqlite3.Connection) -> dict[str, object]:
    return {
        "customers": dict(db.execute("SELECT tag, units FROM customers")),
        "payouts": dict(db.execute("SELECT id, receipt FROM payouts")),
        "refused": dict(db.execute("SELECT id, refusal FROM payouts WHERE refusal IS NOT NULL")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--home", type=Path, default=Path.home() / ".tamandua", help="the wallet's home")
    parser.add_argument("--url", default="http://127.0.0.1:8370", help="where the wallet serves")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="credit deposits and make payouts, until interrupted")
    commands.add_parser("report", help="print the customers' base units and the payouts' receipts")
    commands.add_parser("address", help="print a customer's address").add_argument("customer", type=int)
    payout = commands.add_parser("payout", help="owe a payout, unless its id is known")
    payout.add_argument("id", type=int)
    payout.add_argument("payee")
    payout.add_argument("amount")
    args = parser.parse_args()

    wallet = Wallet(args.url, args.home / "wallet" / "serve.token")
    db = sqlite3.connect(args.home / "shop.db", timeout=TIMEOUT_SECONDS)
    db.executescript(SCHEMA)
    if args.command == "run":
        run(db, wallet)
    elif args.command == "report":
        print(json.dumps(report(db), indent=2))
    elif args.command == "address":
        print(wallet.call(f"/v1/addresses/{wallet.account()}?tag={args.customer}")["address"])
    else:
        with db:
            terms = (args.id, args.payee, args.amount)
            db.execute("INSERT OR IGNORE INTO payouts VALUES (?, ?, ?, NULL, NULL)", terms)


if __name__ == "__main__":
    main()
