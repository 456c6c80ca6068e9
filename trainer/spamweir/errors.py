"""The one kind of error that is shown to the user as a sentence, with no traceback."""


class UserError(Exception):
    """Something the user can put right. The message names the cause and holds no secret."""
