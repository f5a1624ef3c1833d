"""Made-up secrets in real formats, built from a seed so that no scanner finds one in the repository."""

import base64
import json
import random
import string
import uuid
from typing import NamedTuple

ALPHANUMERIC = string.ascii_letters + string.digits


class Sample(NamedTuple):
    name: str
    text: str
    secret: str


def django_keys(count):
    """As `get_random_secret_key` makes them."""
    source = random.Random(0)
    return [
        "".join(source.choices(string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", k=50)) for _ in range(count)
    ]


def sample_secrets(seed=0):
    """Each secret is one line that JSON leaves unescaped, so `secret in file_text` is a sound check for a leak."""
    source = random.Random(seed)

    def chars(length, alphabet=ALPHANUMERIC):
        return "".join(source.choices(alphabet, k=length))

    def url_safe(length):
        return chars(length - 1, ALPHANUMERIC + "-_") + chars(1)

    def hexadecimal(length):
        return chars(length, "0123456789abcdef")

    def digits(length):
        return chars(length, "123456789")

    def encoded(size):
        return base64.b64encode(source.randbytes(size)).decode()

    def password():
        return chars(7, string.ascii_lowercase) + digits(2) + chars(2, string.ascii_lowercase)

    def key_block(label, closed=True):
        end = [f"-----END {label}-----"] if closed else []
        return "\n".join([f"-----BEGIN {label}-----", encoded(48), "@@", encoded(48), *end])

    tokens = {
        "anthropic": "sk-ant-api03-" + url_safe(95),
        "openai": "sk-" + chars(48),
        "openai project": "sk-proj-" + url_safe(120),
        "openrouter": "sk-or-v1-" + hexadecimal(64),
        "aws access key": "AKIA" + chars(16, string.ascii_uppercase + "234567"),
        "github classic": "ghp_" + chars(36),
        "github app": "ghs_" + chars(36),
        "github fine-grained": f"github_pat_{chars(22)}_{chars(59)}",
        "gitlab": "glpat-" + url_safe(20),
        "slack bot": f"xoxb-{digits(12)}-{digits(13)}-{chars(24)}",
        "slack app": f"xapp-1-A{digits(10)}-{digits(13)}-{hexadecimal(64)}",
        "stripe": "sk_live_" + chars(24),
        "stripe webhook": "whsec_" + chars(32),
        "google api": "AIza" + url_safe(35),
        "google oauth client": "GOCSPX-" + url_safe(28),
        "google access": "ya29." + url_safe(120),
        "npm": "npm_" + chars(36),
        "pypi": "pypi-AgE" + url_safe(150),
        "hugging face": "hf_" + chars(34, string.ascii_letters),
        "sendgrid": f"SG.{url_safe(22)}.{url_safe(43)}",
        "twilio": "SK" + hexadecimal(32),
        "telegram": f"{digits(10)}:AA{url_safe(33)}",
        "discord": f"M{chars(25)}.{url_safe(6)}.{url_safe(38)}",
        "vault": "hvs." + url_safe(95),
        "digitalocean": "dop_v1_" + hexadecimal(64),
        "shopify": "shpat_" + hexadecimal(32),
        "groq": "gsk_" + chars(52),
        "databricks": "dapi" + hexadecimal(32),
        "docker": "dckr_pat_" + url_safe(27),
        "linear": "lin_api_" + chars(40),
        "mailgun": "key-" + hexadecimal(32),
        "age": "AGE-SECRET-KEY-1" + chars(58, string.ascii_uppercase + string.digits),
        "jwt": f"eyJ{url_safe(33)}.eyJ{url_safe(60)}.{url_safe(43)}",
        "unknown random": chars(64),
    }
    in_context = [
        ("slack webhook", "post to https://hooks.slack.com/services/@@", f"T{digits(8)}/B{digits(8)}/{chars(24)}"),
        ("discord webhook", f"post to https://discord.com/api/webhooks/{digits(18)}/@@", url_safe(68)),
        ("azure storage", "AccountName=logs;AccountKey=@@;EndpointSuffix=core.windows.net", encoded(64)),
        ("aws secret key", "aws_secret_access_key = @@", encoded(30)),
        ("rsa key", key_block("RSA PRIVATE KEY"), encoded(48)),
        ("openssh key cut short", key_block("OPENSSH PRIVATE KEY", closed=False), encoded(48)),
        ("key in json", json.dumps({"private_key": key_block("PRIVATE KEY") + "\n"}), encoded(48)),
        ("database url", "connect to postgres://app:@@@db.internal:5432/app", password()),
        ("redis url", "connect to redis://:@@@cache.internal:6379/0", password()),
        ("query token", "open https://example.com/feed?page=2&access_token=@@&format=json", hexadecimal(32)),
        ("signed url", "open https://example.com/a.zip?X-Amz-Signature=@@", hexadecimal(64)),
        ("shell", "export DB_PASSWORD=@@ && make migrate", password()),
        ("env hex", "SESSION_SECRET=@@", hexadecimal(64)),
        ("env uuid", "HEROKU_API_KEY=@@", str(uuid.UUID(bytes=source.randbytes(16)))),
        ("yaml", "database:\n  password: @@\n  port: 5432", password()),
        ("json", '{"user": "app", "client_secret": "@@"}', hexadecimal(40)),
        ("toml", '[registry]\ntoken = "@@"', hexadecimal(32)),
        ("python", "connect(host='db', password='@@')", password()),
        ("xml", "<server><password>@@</password></server>", password()),
        ("flag", "deploy --user app --password @@ --verbose", password()),
        ("mysql", "mysql -u root -p@@ shop", password()),
        ("curl", "curl -u admin:@@ https://example.com", password()),
        ("sql", "CREATE USER app IDENTIFIED BY '@@';", password()),
        ("prose", "the staging password is @@ until Friday", password()),
        ("bearer header", "curl -H 'Authorization: Bearer @@' https://example.com", hexadecimal(40)),
        ("basic header", "Authorization: Basic @@", base64.b64encode(f"app:{password()}".encode()).decode()),
        ("cookie header", "Cookie: @@", "session=" + hexadecimal(32)),
        ("api key header", "X-Api-Key: @@", hexadecimal(32)),
        ("touching cjk", "请使用@@来部署", "ghp_" + chars(36)),
        ("cjk prose", "数据库密码是@@，不要外传", password()),
        ("name with a suffix", "DB_PASSWORD_RO=@@", password()),
        ("yaml block", "password: |\n  @@\nport: 5432", password()),
        ("fallback", "process.env.JWT_SECRET || '@@'", password()),
        ("go dsn", "connect to app:@@@tcp(db:3306)/shop", password()),
        ("piped", "echo @@ | sudo -S make install", password()),
        ("private tag", "the offer was <private>@@</private> a year", f"about {digits(9)} euros"),
    ]
    templates = [(name, "deploy with @@ from now on", token) for name, token in tokens.items()] + in_context
    return [Sample(name, template.replace("@@", secret, 1), secret) for name, template, secret in templates]
