"""Messages without the command line's notation, which means nothing to someone who fills in a form."""

import re

# Each pattern, and what takes its place.
REWORDINGS = (
    (
        r"^data\.bounds is wrong\. .*, not (.*)\.$",
        r"\1 does not give bounds. Type the least and then the greatest with a colon between, such as 0:100.",
    ),
    (r"^data\.read\.header is a row number, or false,", "The row of names must be a number,"),
    (r"(?<=\.) Name the file as .*$", " Choose one."),
    (
        r"^The bounds of (.*) are empty: (\S+) is above (\S+)\. Write LOW:HIGH; training saw (\S+):(\S+)\.$",
        r"The lowest \1, \2, is above the highest, \3. The model has seen \4 to \5.",
    ),
    (r"(?<=\.) Write LOW:HIGH\.$", ""),
    (r"\bshare a fold\b", "are tested together"),
    (r"\bEase a constraint or a bound\b", "Ease a rule or a range"),
    (r"\b([Tt]he) constraint(s?)\b", r"\1 rule\2"),
)
SETTING_FIRST = re.compile(r"^((?:data|compute|preparation)(?:\.\w+)+) is (?=.*, not )")
COMPARISON = re.compile(r"(?<=rule )(['\"])(.*?) (<=|>=|==) (\S+?)\1")
SIGNS = {"<=": "at most", ">=": "at least", "==": "exactly"}


def plain(message: str) -> str:
    """A finding's or an error's message, in the words of the app's own fields.

    >>> plain("No setting meets the constraint '`water` / `cement` <= 0.1'.")
    'No setting meets the rule “water / cement is at most 0.1”.'
    >>> plain("data.read.skip_rows is a list of row numbers, not 'x'.")
    "What you typed must be a list of row numbers, not 'x'."
    """
    for pattern, words in REWORDINGS:
        message = re.sub(pattern, words, message)
    message = SETTING_FIRST.sub("What you typed must be ", message)
    return COMPARISON.sub(lambda found: f"“{found[2].replace('`', '')} is {SIGNS[found[3]]} {found[4]}”", message)
