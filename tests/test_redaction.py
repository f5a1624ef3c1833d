import json
import re
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plugin_core.redaction import redact
from plugin_core.redaction.rules import RULES
from tests.support.environment import CHECKOUT
from tests.support.secrets import sample_secrets

SAMPLES = sample_secrets()
SECRETS = {sample.name: sample.secret for sample in SAMPLES}
RANDOM = SECRETS["unknown random"]
HEX = SECRETS["env hex"]
UUID = SECRETS["env uuid"]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
MARKER = re.compile(r"\[redacted:[a-z-]+\]")

every_rule = pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.kind)
surroundings = pytest.mark.parametrize("around", ["{}", "First line.\nTry {} and report back.\n", "请使用{}来部署"])
generated = settings(max_examples=300, deadline=None, suppress_health_check=list(HealthCheck), database=None)


@every_rule
@surroundings
def test_a_rule_replaces_only_the_secret_of_its_example(rule, around):
    before, secret, after = rule.example
    assert redact(around.format(before + secret + after)) == around.format(f"{before}[redacted:{rule.kind}]{after}")


@every_rule
@surroundings
def test_a_near_miss_survives(rule, around):
    assert redact(around.format(rule.near_miss)) == around.format(rule.near_miss)


def test_samples_are_many_distinct_and_repeatable():
    assert len(SECRETS) == len(set(SECRETS.values())) == len(SAMPLES) >= 45
    assert all(secret in json.dumps(text) for _, text, secret in SAMPLES)
    assert sample_secrets() == SAMPLES != sample_secrets(seed=1)


@pytest.mark.parametrize("wrap", [str, json.dumps, lambda text: json.dumps(f"see\n{text}\nthen")])
def test_no_part_of_a_sample_is_left(wrap):
    for seed in range(20):
        for name, text, secret in sample_secrets(seed):
            if "cjk" in name and wrap is not str:
                continue
            redacted = redact(wrap(text))
            assert secret[:8] not in MARKER.sub("", redacted), (seed, name)
            assert secret[-8:] not in redacted, (seed, name)
            assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "marked",
    [
        "POSTGRES_PASSWORD=«swordfish» docker compose up",
        "PGPASSWORD=«p@ss&w0rd!» psql",
        "DB_PASS=«pässwörd1»",
        "password=«$ecret123»",
        "PASSWORD=«Xy(9!kq#2»",
        "PASSWORD=«12345678»",
        "db:\n  password: «swordfish»\n",
        'passphrase = "«correct horse battery staple»"',
        r'{"password": "«a\"b c1»", "port": 1}',
        r"{\"password\": \"«hunter2x»\"}",
        '{"key": "password=«hunter2x»"}',
        'password="«hunter2x»',
        'password: str = "«hunter2x»"',
        "config['password'] = '«hunter2x»'",
        ":password => '«hunter2x»'",
        "define('DB_PASSWORD', '«hunter2x»');",
        "**Password:** «hunter2x»",
        "Server=db;Password=«hunter2x»;Database=shop",
        "ENV DB_PASSWORD «hunter2x»",
        "machine example.com login bob password «hunter2x»",
        "login --password «swordfish» --verbose",
        "login --password=«swordfish»",
        '["login", "--password", "«hunter2x»"]',
        "The password is «hunter2x».",
        "the password for the staging db is `«hunter2x»`",
        "I changed the password to «Tr0ub4dor&3»",
        "パスワードは«hunter2x»です",
        "mysqldump -h db -p'«two words»' shop",
        "curl -X POST \\\n  --user 'bob:«two words»' https://example.com",
        "sshpass -p «swordfish» ssh host",
        "redis-cli -h cache -a «swordfish» ping",
        "amqp://guest:«p@ss/w0rd»@broker/ then mail bob@example.com",
        "JWT_SECRET=«supersecret»",
        f"SECRET_KEY_BASE=«{HEX}»",
        f"DATADOG_APP_KEY=«{HEX}»",
        f"token: «{UUID}»",
        f"my api key is «{HEX}»",
        f"//npm.example.com/:_authToken=«{UUID}»",
        f"https://example.com/map?key=«{HEX}»&zoom=2",
        f"Authorization: «{HEX}»",
        f"- name: API_TOKEN\n  value: «{HEX}»",
        f"password:\n  «{RANDOM}»",
        f"TOKEN=«{HEX * 20}» next",
        f"\x1b[32m«{SECRETS['aws access key']}»\x1b[0m",
        f"next=a%3D«{SECRETS['digitalocean']}»",
        f"«{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,AB12\n\n{RANDOM}\nAb1»\nThat is all I have.",
        f'"«{BEGIN}\\n{RANDOM}\\nAb1»" was cut',
        f"1: «{BEGIN}\n2: {RANDOM}\n3: Ab==\n4: {END}» done",
        "a «<PRIVATE>one\ntwo</Private>» b «<private>three</private>» c",
        "a «<private>one <private>two</private> three</private>» b",
        "a </private> b «<private>one <private>two</private> and the rest»",
    ],
    ids=lambda marked: ascii(marked[:40]),
)
def test_exactly_the_marked_span_goes(marked):
    redacted = redact(marked.replace("«", "").replace("»", ""))
    assert MARKER.sub("«»", redacted) == re.sub("«[^»]*»", "«»", marked)


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX[:40]} reverts {HEX[:7]}",
        f"image@sha256:{HEX}",
        f'"integrity": "sha512-{RANDOM}+/a=="',
        f"example.com/mod v1.2.0 h1:{RANDOM[:43]}=",
        f"pkg/a.py,sha256={RANDOM[:43]},120",
        f"request {UUID} and {UUID.upper()}",
        f"idempotency_key={UUID} cache_key: {HEX}",
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{RANDOM[:48]} bob@laptop",
        f"toolu_01{RANDOM[:22]}",
        f"https://docs.google.com/document/d/{RANDOM[:44]}/edit",
        f"https://github.com/a/b/blob/{HEX[:40]}/README.md#L10",
        f"/var/folders/zz/{RANDOM[:30]}/T/build",
        "src/main/java/com/example/OAuth2ClientV2/S3Bucket.java",
        r"C:\Users\Bob\AppData\Local\Programs\Python311",
        "git@github.com:a/b.git ssh://git@host:22/a https://medium.com/@bob",
        "AbstractSingletonProxyFactoryBean convertUtf8ToUtf16LEWithBOM getElementsByTagNameNS",
        "test_http2_retries_after_503_with_x509_v3 TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
        "n4k7q2mzx5abc and mb2c3d4e5f6g7",
        "token = get_token()",
        "token = tokens[0]",
        "token = base64.b64encode(raw)",
        "password: str",
        "private_key: ed25519.Ed25519PrivateKey",
        f"group_order = 0x{HEX.upper()}",
        "f'bad private key: {curve.name!r}'",
        "You can set secret keys here.",
        "password: Optional[str] = None",
        "password = request.form['password']",
        "password = self.password",
        "connect(user=user, password=secret_value)",
        "if password == other1: pass",
        "password = getpass('Password: ') + input('Again: ')",
        "max_tokens=4096 token_count=12345678 pad_token='<pad>'",
        "API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=$(cat file) PASSWORD=%PASSWORD%",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "API_KEY=your-api-key-here PASSWORD=<password> SECRET=changeme PASSWORD=********",
        'api_key = "OPENAI_API_KEY"',
        "ghp_" + "x" * 36,
        "PWD=/home/bob/app PRIVATE_KEY=~/.ssh/id_ed25519",
        "The password is stored as a hash, and the token is base64-encoded.",
        "The password is 12 characters. The secret is patience.",
        "Use the --password flag, or --password-stdin.",
        "bypass=cache first_pass=quick",
        "docker run -u 1000:1000 -p 3306:3306 mysql",
        f"A key sits between {BEGIN} and {END}.",
        "https://[redacted:github-token]@example.com password=[redacted:password]",
        "",
    ],
    ids=lambda text: text[:40],
)
def test_ordinary_text_survives(text):
    assert redact(text) == text


def test_unstorable_characters_are_replaced():
    assert redact("a\x00b\ud800c\udfff😀") == "a\ufffdb\ufffdc\ufffd😀"


def test_a_secret_uncovered_by_removing_another_goes_too():
    assert redact(SECRETS["shopify"] * 2) == "[redacted:shopify-token]" * 2


def test_a_chain_too_long_to_unpick_hides_the_whole_text():
    assert redact("see " + SECRETS["shopify"] * 50) == "[redacted:text]"


FRAGMENTS = [
    *(hint for rule in RULES for hint in rule.hints),
    *(piece for rule in RULES for piece in rule.example),
    *"\"'`\\=:;&@/.,- \n\x00\ud800中",
    *("password", "<private>", "</private>", "[redacted:password]", "[redacted:", " is ", BEGIN, END),
]
awkward_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(st.characters(), max_size=5), max_size=20).map("".join)
WORDS = ["the", "password", "token", "key", "secret", "is", "was", "bearer", "private", "rotated", "缓存", "src/app.py"]
harmless_text = st.lists(st.sampled_from(WORDS) | st.text("abcdefghij", max_size=12), max_size=30).map(" ".join)


@generated
@given(awkward_text)
def test_any_text_gives_a_storable_result_that_a_second_pass_keeps(text):
    redacted = redact(text)
    assert b"\x00" not in redacted.encode()
    assert redact(redacted) == redacted


@generated
@given(harmless_text, st.uuids(), st.binary(min_size=20, max_size=32))
def test_text_without_secrets_is_unchanged(words, identifier, digest):
    text = f"{words} in {identifier} at {digest.hex()}"
    assert redact(text) == text


@generated
@given(harmless_text, st.sampled_from(SAMPLES), harmless_text)
def test_a_secret_goes_whatever_lines_surround_it(before, sample, after):
    assert sample.secret not in redact(f"{before}\n{sample.text}\n{after}")


UNDER_A_CPU_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
from plugin_core.redaction import redact
for start, unit, size in json.load(sys.stdin):
    print(ascii((start, unit)), flush=True)
    redact(start + unit * (size // len(unit))).encode()
print("finished")
"""
HOSTILE = {
    "runs": [("", unit) for unit in ("a", "aB3", "1", " ", "-", "\\", "eyJ", "-eyJ", "sk-", "a/", "[redacted:")],
    "names": [("", unit) for unit in ("password=(", 'secret="')],
    "values": [('password="', "a"), ('password="', "\\a"), ("token=", "a1;"), ("Bearer ", "a."), ("Cookie: ", "a=b;")],
    "urls and commands": [("", unit) for unit in ("://a:", "://a:b@", "curl ")],
    "blocks": [("", "<private>"), ("", "<private "), ("", BEGIN), (BEGIN, "A"), (BEGIN, "\n"), (BEGIN, "-")],
}


def run_capped(cases):
    pytest.importorskip("resource")
    command = [sys.executable, "-c", UNDER_A_CPU_CAP]
    result = subprocess.run(command, input=json.dumps(cases), cwd=CHECKOUT, capture_output=True, text=True)
    return result.stdout.splitlines()[-1] + result.stderr


@pytest.mark.parametrize("family", HOSTILE)
def test_megabytes_of_hostile_text_finish_under_a_cpu_cap(family):
    assert run_capped([(start, unit, 2_000_000) for start, unit in HOSTILE[family]]) == "finished"


def test_every_example_cut_short_and_repeated_finishes_under_a_cpu_cap():
    starts = [rule.example.before + rule.example.secret[:8] for rule in RULES]
    starts += ["token=", 'secret=\\"', "key: ", "password is ", "mysql ", "redis-cli "]
    assert run_capped([("", start, 200_000) for start in starts]) == "finished"
