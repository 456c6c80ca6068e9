"""The messages that worker tests teach and send."""

# Model-written, and varied just enough to train on.
SPAM = [
    f"{hook} {prize}! {action}"
    for hook in ("WINNER: claim your", "Urgent, you won a", "Free entry for a")
    for prize in ("cash prize", "luxury cruise", "new phone", "gift voucher")
    for action in ("Call 0900 555 0100 now", "Text WIN to 80080", "Visit prizes.example now")
]
HAM = [
    f"{opening} {plan} {when}"
    for opening in ("shall we", "i think we could", "do you want to")
    for plan in ("have lunch", "walk the dog", "see your mum", "fix the bike")
    for when in ("tomorrow?", "after work", "on sunday maybe")
]
PROBES = ["claim lunch", "walk to the prize", "免费领取", "call me tomorrow", "win a dog"]


def unseen_text(number):
    """Letters that no other text has: a ham report on it is learned, and does no harm."""
    return " ".join(chr(0x4E00 + 10 * number + letter) * 2 for letter in range(10))
