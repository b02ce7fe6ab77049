import json
import smtplib
import ssl
from email.message import EmailMessage
from urllib.request import Request, urlopen

from .settings import SENDER


def post(url, key, data):
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    urlopen(Request(url, json.dumps(data).encode(), headers), timeout=10).close()


def send(env, message):
    if message["channel"] == "sms":
        post(env["SMS_API_URL"], env["SMS_API_KEY"], {"to": message["to"], "text": message["body"]})
        return
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = SENDER, message["to"], message["subject"]
    mail.set_content(message["body"])
    with smtplib.SMTP_SSL(env["SMTP_HOST"], timeout=10, context=ssl.create_default_context()) as smtp:
        smtp.login(env["SMTP_USER"], env["SMTP_PASSWORD"])
        smtp.send_message(mail)


def alert(env, text):
    post(env["ALERTS_API_URL"], env["ALERTS_API_KEY"], {"service": "notifier", "text": text})
