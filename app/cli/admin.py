"""`cofire admin`. Whoever can run it holds the database, so it asks for no password of its own."""

import getpass
import sys
from argparse import ArgumentParser, Namespace

from cofire.app.cli.storage import add_data_dir, configure, reaching_database
from cofire.core.errors import InputError

ACTIONS = {
    "create": "Make an administrator. The password is asked for, or read from standard input.",
    "invite": "Print a link with which one person can make an account.",
    "reset": "Print a link with which someone sets a new password.",
    "disable": "Shut someone out. Their recordings stay.",
    "enable": "Let them in again.",
    "list": "List the accounts.",
}


def add_options(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, purpose in ACTIONS.items():
        action = actions.add_parser(name, help=purpose, description=purpose)
        if name not in ("invite", "list"):
            action.add_argument("name", metavar="NAME")
        add_data_dir(action)


def run(args: Namespace) -> None:
    from cofire.app.services import LOCAL, Services

    config = configure(args)
    address = config.public_url or f"http://localhost:{config.port}"
    with reaching_database():
        people = Services(config).people
        if args.action == "create":
            people.create(LOCAL, args.name, _password(), admin=True)
            print(f"{args.name} can now sign in at {address}/")
        elif args.action == "invite":
            print(f"{address}/join/{people.invite(LOCAL)}")
        elif args.action == "reset":
            print(f"{address}/join/{people.reset_password(LOCAL, args.name)}")
        elif args.action == "list":
            for user in people.list(LOCAL):
                standing = "disabled" if user.disabled else "administrator" if user.admin else "member"
                print(user.name, standing, f"{user.bytes / 1e9:.2f} GB", sep="\t")
        else:
            people.change(LOCAL, args.name, disabled=args.action == "disable")


def _password() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.readline().rstrip("\r\n")
    password = getpass.getpass("Password: ")
    if password != getpass.getpass("Once more: "):
        raise InputError("The two passwords differ. Try again.")
    return password
