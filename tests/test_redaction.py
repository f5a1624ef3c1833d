import base64
import json
import random
import re
import subprocess
import sys
import textwrap

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from plugin_core.redaction import redact
from plugin_core.redaction.hints import rule_picker
from plugin_core.redaction.rules import RULES
from tests.support.environment import CHECKOUT
from tests.support.marks import slow
from tests.support.secrets import django_keys, sample_secrets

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


NAMED = [
    "SECRET_KEY = '«not so hard»'",
    "JWT_SECRET_KEY=«swordfish»",
    "app.secret_key = '«swordfish»'",
    "app.config['SECRET_KEY'] = '«hunter2x»'",
    "DB_PASSWORD_RO=«swordfish»",
    "DB_PASS_REPLICA=«hunter2x»",
    "PASSWORD_ADMIN=«swordfish»",
    "SMTP_PASSWORD_MAILGUN_EU: «hunter2x»",
    'dbPasswordReadOnly: "«hunter2x»"',
    "db.password.reporting=«hunter2x»",
    "client-secret-github: «hunter2x»",
    f"API_KEY_OPENWEATHER=«{HEX}»",
    f"apiKeyOpenWeather = '«{HEX}»'",
    f"STRIPE_KEY_CHECKOUT=«{HEX}»",
    f"GITHUB_TOKEN_RELEASES=«{HEX}»",
    f"AZURE_DEVOPS_PAT=«{HEX}»",
    f"APP_KEY=«base64:{RANDOM[:43]}=»",
    f"API_KEYS = ['«{HEX}»', '«{UUID}»']",
    "AUTH_SALT=«swordfish»",
    "define( 'NONCE_KEY', '«r%4 <x>`K{ab}|9;Tz=+w$(2 q,L!e7^&»' );",
    "psk=«hunter2x»",
    "auth: { user: 'bob', pass: '«swordfish»' }",
]
ON_A_LATER_LINE = [
    "password: |\n  «swordfish»\nport: 1",
    "db:\n  password: >-\n    «two words\n    and more»\n  port: 1",
    "db:\n  password:\n    «hunter2x»\n  port: 1",
    "db:\r\n  password:\r\n    «swordfish»\r\n  port: 1",
    '"password":\n    "«swordfish»",',
    'SECRET_KEY = (\n    "«hunter2x»"\n    "«hunter3x»"\n)',
    'const password =\n  "«swordfish»";',
    "password = <<EOT\n«swordfish»\nEOT",
    "The admin password is:\n\n«hunter2x»\n",
    "Password:\n```\n«hunter2x»\n```",
    "<password>\n  «swordfish»\n</password>",
    "<key>Password</key>\n<string>«swordfish»</string>",
    '<add key="DbPassword" value="«swordfish»" />',
    "machine example.com\nlogin bob\npassword «swordfish»\n",
    "machine example.com password «swordfish» login bob",
    "- name: DB_PASSWORD_RO\n  value: «swordfish»\n- name: PORT\n  value: five",
    '{"ParameterKey": "DbPassword", "ParameterValue": "«swordfish»"}',
    '{"Name": "/shop/db/password", "Type": "SecureString", "Value": "«swordfish»"}',
    "data:\n  smtp: «c3dvcmQ=»\n  dsn: '«a b»'\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  a: bcd",
    "kind: Secret\nstringData:\n  app.conf: |\n    «first line»\n    «second line»\ntype: Opaque",
    '{"data": {"smtp": "«c3dvcmQ=»"}, "kind": "Secret", "metadata": {"name": "mail"}}',
    '"db_password": {\n  "sensitive": false,\n  "type": "string",\n  "value": "«swordfish»"\n}',
    '~ password = "«swordfish»" -> "«marlin»"',
    '~ password = (sensitive value) -> "«marlin»"',
    'variable "db_password" {\n  description = "For the app"\n  type    = string\n  default = "«swordfish»"\n}',
    "DbPassword:\n  Type: String\n  NoEcho: true\n  Default: «swordfish»\n",
    "| password | «hunter2x» |",
    "env:\n  - value: «swordfish»\n    name: DB_PASSWORD\n  - value: five\n    name: PORT",
    'variable "db_password" {\n  # Local only\n  default = "«swordfish»"\n}',
    "password: &shared «hunter2x»",
    'release {\n  storePassword "«hunter2x»"\n}',
]
IN_A_CALL = [
    "define( 'DB_PASSWORD', '«swordfish»' );",
    'process.env.JWT_SECRET || "«swordfish»"',
    "process.env['JWT_SECRET'] ?? '«swordfish»'",
    'const secret = process.env.SIGNER || "«swordfish»"',
    'os.getenv("DB_PASSWORD", "«swordfish»")',
    'os.environ.get("DB_PASSWORD") or "«swordfish»"',
    'SECRET_KEY = os.environ.get("SIGNER", "«swordfish»")',
    'SECRET_KEY = env("SECRET_KEY", default="«swordfish»")',
    'config("DB_PASSWORD", default="«swordfish»")',
    'ENV.fetch("DB_PASSWORD") { "«swordfish»" }',
    'env::var("DB_PASSWORD").unwrap_or("«swordfish»".into())',
    "${DB_PASSWORD:-«swordfish»}",
    "POSTGRES_PASSWORD: ${PG:-«swordfish»}",
    "password: ${DB_PASSWORD:«swordfish»}",
    'source.setPassword("«swordfish»");',
    'builder.password("«swordfish»").build()',
    'jwtSecret := []byte("«swordfish»")',
    'var password string = "«swordfish»"',
    'char password[] = "«swordfish»";',
    '#define WIFI_PASSWORD "«swordfish»"',
    'HTTPBasicAuth(user, "«swordfish»")',
    'jwt.sign({ id: 1, role: 2 }, "«swordfish»")',
    'new PDO($dsn, "app", "«swordfish»")',
    "page.getByLabel('Password').fill('«swordfish»')",
    'db.auth("app", "«swordfish»")',
    'if password == "«hunter2x»":',
]
IN_A_CONNECTION = [
    'sql.Open("mysql", "app:«p@ss:w0rd»@tcp(db:3306)/shop")',
    "DSN=root:«swordfish»@/shop",
    "*:*:*:app:«swordfish»",
    "db.internal:25060:shop:app:«swordfish»",
    "echo 'localhost:5432:shop:app:«swordfish»' >> ~/.pgpass",
    "sqlplus -s scott/«tiger»@//db:1521/orcl",
    "jdbc:oracle:thin:scott/«tiger»@db:1521:orcl",
    "jdbc:sqlserver://db;user=sa;password=«swordfish»;encrypt=true",
    "Driver={SQL};UID=sa;PWD={«a;b 1»};Database=shop",
    "Server=db;Password=«two words»;User Id=sa",
    "Server=db;Password=«swordfish»;User Id=sa",
    "alter role app with login password '«swordfish»';",
    "CREATE LOGIN app WITH PASSWORD = N'«swordfish»';",
    "ALTER USER scott IDENTIFIED BY «tiger»;",
    "SET PASSWORD FOR 'app'@'%' = PASSWORD('«swordfish»');",
]
IN_A_COMMAND = [
    "echo '«two words»' | sudo -kS make install",
    "printf '%s\\n' «swordfish» | sudo -u root -S true",
    "sudo -S true <<< «swordfish»",
    'echo -n "«swordfish»" | docker login ghcr.io -u bob --password-stdin',
    "echo «swordfish» | \\\n  helm registry login example.com --password-stdin",
    "echo «swordfish» | gh auth login --with-token",
    "echo «swordfish» | gh secret set DEPLOY",
    "echo «swordfish» | npx wrangler secret put DEPLOY",
    "echo «swordfish» | gpg --batch --passphrase-fd 0 -d a.gpg",
    "echo 'bob:«swordfish»' | sudo chpasswd",
    "chpasswd <<EOF\nbob:«swordfish»\nEOF",
    "gh secret set DEPLOY -R a/b -b'«swordfish»'",
    "az keyvault secret set --vault-name v --name smtp --value «swordfish»",
    "aws secretsmanager create-secret --name smtp --secret-string «swordfish»",
    "aws ssm put-parameter --name smtp --value «swordfish» --type SecureString",
    "aws configure set aws_secret_access_key «hunter2x»",
    "kubectl create secret generic mail --from-literal=smtp=«swordfish»",
    'dotnet user-secrets set "Db:Password" "«swordfish»"',
    "htpasswd -nbB bob «swordfish»",
    "htpasswd -B -C 10 -b /etc/nginx/users bob «swordfish»",
    "keytool -list -storepass «swordfish»",
    "fly secrets set SMTP=«swordfish» 'DSN=«two words»' && make DEBUG=all",
    "vault login «hunter2x»",
    "unzip -P «swordfish» a.zip",
    "requirepass «swordfish»",
]
MARKED = [*NAMED, *ON_A_LATER_LINE, *IN_A_CALL, *IN_A_CONNECTION, *IN_A_COMMAND]


def unmarked(marked):
    return marked.replace("«", "").replace("»", "")


@pytest.mark.parametrize("marked", MARKED, ids=lambda marked: ascii(marked[:40]))
def test_a_secret_is_known_by_its_name_or_its_place(marked):
    redacted = redact(unmarked(marked))
    assert MARKER.sub("«»", redacted) == re.sub("«[^»]*»", "«»", marked)
    assert redact(redacted) == redacted


@pytest.mark.parametrize("prefix", ["", "django-insecure-"])
@pytest.mark.parametrize(
    "line",
    ["SECRET_KEY = '{}'", 'SECRET_KEY = os.getenv("KEY", "{}")', "SECRET_KEY={}\nDEBUG=1", "  DJANGO_SECRET_KEY: {}\n"],
)
def test_generated_django_keys_go_whole(line, prefix):
    for key in django_keys(200):
        assert redact(line.format(prefix + key), certain=True) == line.format("[redacted:secret]")


@pytest.mark.parametrize(
    "text",
    [
        "tests pass: `mise run test`",
        "Make sure that lint and tests pass: `make check2`",
        "--- PASS: TestParse/v2_with_3d (0.00s)",
        "existingSecret: postgres-credentials",
        "existingSecret: shop-db\nexistingSecretPasswordKey: postgres-password",
        "secretName: shop-tls\nsecret: registry-creds\nimagePullSecrets:\n  - name: ghcr",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
        "PASSWORD_MIN_LENGTH=twelve TOKEN_URL=oauth2/token SECRET_NAME=prod-db2 KEY_FILE=id_ed25519",
        "PASSWORD_RESET_TIMEOUT=259200 PASSWORD_HASHER=argon2id API_KEY_HEADER=X-Api-Key",
        'passwordError = "Too short" password_strength = "weak" tokenizer = "cl100k_base" passwordless = "email"',
        "password:\n  minLength: 12\nsecret:\nport: 5432",
        "Enter the password:\nDone\n",
        "if not password:\n    raise\n",
        "auth/password.go:45:12: undefined",
        'form.get("password", "") or os.getenv("SECRET_KEY", None)',
        'fields = ("password", "username")',
        'password = getpass("Password: ")',
        "Password: `openssl rand -hex 16`",
        'echo "$PASSWORD" | sudo -S true; echo y | sudo apt upgrade; cat token | docker login --password-stdin',
        "Run sqlplus user/password@db, or gh secret set NAME < file.",
        "image: registry:5000/app:v1@sha256:abc",
        "| password | string |",
        "credentialsSecret: cloud-login-v2",
        "'password' => 'required|min:8',",
        "Password reset\nthe default login admin password works",
        "the first turn (tokens: input=100, output=50)",
        'token = r"[0-9a-z_]+" and encode(text, special_tokens=False).ids[0]',
        'SECRET_BASIC = "secret_basic" and OPENAI_API_KEY=sk-...',
        "-v /etc/passwd:/x1/users:ro",
        f"env_01{RANDOM[:22]}",
    ],
    ids=lambda text: text[:40],
)
def test_text_that_is_only_about_secrets_survives(text):
    assert redact(text) == text


@pytest.mark.parametrize("certain", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "ssh -i <private key file> bob@<private IP>",
        "Use `<private>` for that",
        "Open with `<private>` and close with `</private>`",
        "Write `<private>…</private>` or <private>...</private> around it",
        "It looks for `text <private> more`",
        "Like this:\n```html\n<private>\n```\n",
        "Write `<private>my secret</private>` there",
        "Wrap it in <private> tags",
        "Start with <private> and end with </private>",
        "Does <private> work in notes?",
        "Anything after <private> is dropped",
        'The "<private>" one',
        "I forgot about <private>.",
        "let key: PKey<Private> = load();",
    ],
)
def test_a_placeholder_or_a_mention_of_the_private_tag_hides_nothing(text, certain):
    whole = f"Before.\n{text} and the rest.\nAfter."
    assert redact(whole, certain) == whole


@pytest.mark.parametrize(
    "marked",
    [
        "ssh <private IP> as «<private>bob</private>» now",
        "Use <private> tags: «<private>one</private>» two",
        "`<private>` hides «<private>one `</private>` two</private>» three",
        "«<private>one <private IP> two</private>» three",
        'a «<private why="pay">one</private>» b',
        "a «<private note>one</private>» b",
        "a «<private> tags cost 90 euros</private>» b",
        "```\nhost: «<private>db.acme.test</private>»\n```\nb",
        "I earn «<private> 90,000 a year\nand more»",
        "I live in «<private> Berlin»",
        "«<private> is 90,000 too little?»",
        "`a` b «<private>one `c`»",
        "```\n«<private>one»",
    ],
)
def test_a_private_tag_in_use_hides_its_text(marked):
    assert redact(unmarked(marked)) == re.sub("«[^»]*»", "[redacted:private]", marked)


@pytest.mark.parametrize(
    "text", ["a <private>never closed", "Secret: patience", "the password is hunter2x", RANDOM, "sshpass -p works"]
)
def test_a_guess_is_left_alone_where_only_certain_secrets_may_go(text):
    assert redact(text, certain=True) == text != redact(text)


IMAGE = base64.b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(3000)).decode()


@pytest.mark.parametrize(
    "text",
    [
        f"![plot](data:image/png;base64,{IMAGE})",
        f'<image href="data:image/png;base64,{textwrap.fill(IMAGE, 76)}"/>',
        f"url(data:font/woff2;base64,{IMAGE[20:400]}/{SECRETS['aws access key']}/A==)",
        f'{{"image/png": "{IMAGE}"}}',
        '<path d="M12-2C6-2-2-6-2-12s4-10-10-10H3v7L9-4h2V1c5Z3a9A1q7T2t8S4l6Z"/>',
        f"-----BEGIN CERTIFICATE-----\n{textwrap.fill(IMAGE[20:], 64)}\n-----END CERTIFICATE-----",
        f'contentHash: "{RANDOM}"',
    ],
    ids=lambda text: text[:20],
)
def test_embedded_data_survives_and_a_secret_after_it_does_not(text):
    assert redact(f"{text}\n{SECRETS['aws access key']}") == f"{text}\n[redacted:aws-key]"


def test_unstorable_characters_are_replaced():
    assert redact("a\x00b\ud800c\udfff😀") == "a\ufffdb\ufffdc\ufffd😀"


def test_a_secret_uncovered_by_removing_another_goes_too():
    assert redact(SECRETS["shopify"] * 2) == "[redacted:shopify-token]" * 2


def test_a_chain_too_long_to_unpick_hides_the_whole_text():
    assert redact("see " + SECRETS["shopify"] * 50) == "[redacted:text]"


FRAGMENTS = [
    *(hint for rule in RULES for hint in rule.hints),
    *(piece for rule in RULES for piece in rule.example),
    *(piece for marked in MARKED for piece in re.split("[«»]", marked)),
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
@given(awkward_text)
def test_every_rule_with_a_hint_in_the_text_is_picked(text):
    hinted = {index for index, rule in enumerate(RULES) if any(hint in text.lower() for hint in rule.hints)}
    assert rule_picker(RULES)(text) == hinted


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
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]),) * 2)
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
    "later lines": [("", "password: |\n "), ("", "kind: Secret\ndata:\n"), ("keys = [", '"a1b2c3d4e5",')],
    "mentions and data": [("", unit) for unit in ("`<private>` ", "```\n<private x>", ";base64,", ":5432:a", "<<a ")],
    "blocks": [("", "<private>"), ("", "<private "), ("", BEGIN), (BEGIN, "A"), (BEGIN, "\n"), (BEGIN, "-")],
}


def run_capped(cases, seconds=120):
    pytest.importorskip("resource")
    command = [sys.executable, "-c", UNDER_A_CPU_CAP, str(seconds)]
    result = subprocess.run(command, input=json.dumps(cases), cwd=CHECKOUT, capture_output=True, text=True)
    return result.stdout.splitlines()[-1] + result.stderr


@pytest.mark.parametrize("family", HOSTILE)
@pytest.mark.parametrize(("size", "seconds"), [(200_000, 15), *slow((2_000_000, 120))])
def test_hostile_text_finishes_under_a_cpu_cap(size, seconds, family):
    assert run_capped([(start, unit, size) for start, unit in HOSTILE[family]], seconds) == "finished"


@pytest.mark.parametrize(("size", "seconds"), [(20_000, 15), *slow((200_000, 120))])
def test_every_example_cut_short_and_repeated_finishes_under_a_cpu_cap(size, seconds):
    starts = [rule.example.before + rule.example.secret[:8] for rule in RULES]
    starts += ["token=", 'secret=\\"', "key: ", "password is ", "mysql ", "redis-cli "]
    assert run_capped([("", start, size) for start in starts], seconds) == "finished"
