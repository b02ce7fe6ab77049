from string import Template

from .settings import ROOT

SMS_LIMIT = 160


def render(template, channel, to, values):
    """Builds one message. An e-mail template's first paragraph is its subject."""
    try:
        text = Template((ROOT / "templates" / f"{template}.{channel}.txt").read_text()).substitute(values).strip()
    except KeyError as error:
        raise ValueError(f"{template} needs a value for {error}") from error
    if channel == "email":
        subject, _, body = text.partition("\n\n")
        return {"channel": channel, "to": to, "subject": subject, "body": body}
    if len(text) > SMS_LIMIT:
        text = text[: SMS_LIMIT - 3] + "..."
    return {"channel": channel, "to": to, "body": text}
