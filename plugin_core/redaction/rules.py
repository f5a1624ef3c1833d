"""The table of what counts as a secret.

Every pattern must stay linear. A repeat is therefore bounded, or possessive with nothing after it that can fail, or
fenced: unable to run over the place where the same pattern could start again.
"""

from plugin_core.redaction.answers import find_answers
from plugin_core.redaction.assignments import assigned_to
from plugin_core.redaction.commands import COMMAND_RULES
from plugin_core.redaction.connections import CONNECTION_RULES
from plugin_core.redaction.entropy import find_random
from plugin_core.redaction.layouts import (
    find_in_argument_lists,
    find_in_env_lines,
    find_in_tables,
    find_written_to_files,
)
from plugin_core.redaction.manifests import MANIFEST_RULES
from plugin_core.redaction.names import PASSWORD_STEMS, SECRET_STEMS
from plugin_core.redaction.nearby import KEY_WORDS, LOGIN_WORDS, PASSWORD_WORDS, find_nearby
from plugin_core.redaction.patterns import EDGE, SAMPLE_PASSWORD, Example, Rule, compiled, matching
from plugin_core.redaction.private_tags import find_blocks, find_doubted
from plugin_core.redaction.values import is_filled_in, is_name, is_noise, is_opaque


def _mixed(length: int) -> str:
    return ("q7Zk2Xw9Rb4T" * 12)[:length]


def _hex(length: int) -> str:
    return ("9f3a07c1e5" * 7)[:length]


def _token(kind: str, hints: str, pattern: str, example: str, near_miss: str) -> Rule:
    find = matching(f"{EDGE}(?:{pattern})", _is_issued)
    return Rule(kind, tuple(hints.split()), find, Example("", example), near_miss)


def _is_issued(token: str) -> bool:
    """Documentation and identifiers borrow the prefixes, but go on in short words or in filler."""
    if compiled(r"(?i)x{8}|0{16}|EXAMPLE\Z").search(token):
        return False
    return not is_name(token) or compiled(r"[A-Za-z0-9]{16}").search(token) is not None


def _is_credential(value: str) -> bool:
    return is_opaque(value) or (len(value) >= 8 and is_filled_in(value) and not is_name(value) and not value.isupper())


def _has_key_material(block: str) -> bool:
    return compiled(r"[A-Za-z0-9+/]{16}").search(block) is not None


def _has_cookie_value(cookies: str) -> bool:
    return any(is_opaque(pair.partition("=")[2]) for pair in cookies.split(";"))


_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_GAP = r"""(?:[\s"',>#]|\\{1,2}[nr]){0,80}"""
_KEY_LINE = r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [\w ,.@()-]{1,80}+|(?:[A-Za-z0-9+/=]|\\/){16,}=*+)"
_KEY_STUB = r"""(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{1,15}+(?=\Z|[\r\n"'…]|\.\.\.))?"""
_CREDENTIAL = r"([\w+/~=:-](?:[\w+/~=|%-]++|[.:](?=[\w-]))*)"

# A message's id is a hash of its text as these leave it. If they found more or less, a stored message would be stored
# again, and a forgotten one would return. So a new rule goes in `RULES`, below.
ID_RULES = (
    Rule(
        "private",
        ("<private",),
        find_blocks,
        Example("", "<private>my salary</private>"),
        "<privateer> and a stray </private>",
    ),
    Rule(
        "private-key",
        ("private key",),
        matching(
            rf"(?s)-{{4,5}} ?BEGIN {_KEY_LABEL}(?:(?:(?!-BEGIN |- BEGIN ).){{0,20000}}?-{{4}} ?END {_KEY_LABEL}"
            rf"|(?>(?:{_KEY_GAP}{_KEY_LINE})+){_KEY_STUB})",
            _has_key_material,
        ),
        Example("", "\n".join(("-----BEGIN PRIVATE" + " KEY-----", _mixed(64), "-----END PRIVATE KEY-----"))),
        "The file starts with -----BEGIN PRIVATE" + " KEY----- and a line break.",
    ),
    _token("anthropic-key", "sk-ant-", r"sk-ant-[\w-]{20,}+", "sk-ant-api03-" + _mixed(95), "sk-ant-api03-..."),
    _token("openrouter-key", "sk-or-", r"sk-or-v1-\w{32,}+", "sk-or-v1-" + _hex(64), "sk-or-v1-KEY"),
    _token("openai-key", "sk-", r"sk-[\w-]{20,}+", "sk-proj-" + _mixed(64), "sk-learn-compatible-estimators"),
    _token("aws-key", "akia asia abia", r"A(?:KI|SI|BI)A[A-Z0-9]{16}\b", "AKIA" + _mixed(16).upper(), "ASIAPACIFIC"),
    _token(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{22,}+",
        "ghp_" + _mixed(36),
        "github_pat_for_the_release_workflow",
    ),
    _token(
        "gitlab-token",
        "glpat- gldt- glrt- glptt- glcbt- gloas-",
        r"gl(?:pat|dt|rt|ptt|cbt|oas)-[\w-]{20,}+(?:\.\w{2}\.\w{9,}+)?",
        "glpat-" + _mixed(20),
        "glpat-prefixed-tokens-expire-yearly",
    ),
    _token(
        "slack-token", "xox xapp-", r"(?:xox[a-z]|xapp)-\d[\w-]{16,}+", "xoxb-1234-" + _mixed(24), "xoxb-your-token"
    ),
    Rule(
        "slack-webhook",
        ("hooks.slack.com",),
        matching(r"hooks\.slack\.com/(?:services|workflows|triggers)/([A-Za-z0-9/]{24,}+)", _is_issued),
        Example("https://hooks.slack.com/services/", "T01AB/B02CD/" + _mixed(24)),
        "https://hooks.slack.com/services/...",
    ),
    _token(
        "stripe-key",
        "k_live_ k_test_ whsec_",
        r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/]{24,}+=?",
        "sk_live_" + _mixed(24),
        "sk_test_helpers",
    ),
    _token(
        "google-key",
        "aiza gocspx- ya29. 1//0",
        r"AIza[\w-]{35,}+|GOCSPX-[\w-]{24,}+|ya29\.(?:[a-z]\.)?[\w-]{24,}+|1//0[\w-]{40,}+",
        "AIza" + _mixed(35),
        "Keys start with AIza.",
    ),
    _token("npm-token", "npm_", r"npm_[A-Za-z0-9]{36,}+", "npm_" + _mixed(36), "npm_config_registry"),
    _token("pypi-token", "pypi-age", r"pypi-AgE[\w-]{40,}+", "pypi-AgE" + _mixed(70), "pypi-agent"),
    _token("huggingface-token", "hf_", r"hf_[A-Za-z0-9]{30,}+", "hf_" + _mixed(34), "hf_hub_download"),
    _token("sendgrid-key", "sg.", r"SG\.[\w-]{16,32}+\.[\w-]{32,}+", f"SG.{_mixed(22)}.{_mixed(43)}", "SG.example.com"),
    Rule(
        "twilio-key",
        ("sk",),
        # The hint is in many words, and a pattern that starts with plain text is searched far faster.
        matching(rf"SK(?<={EDGE}SK)[0-9a-f]{{32}}\b", _is_issued),
        Example("", "SK" + _hex(32)),
        "SKU" + _hex(12),
    ),
    Rule(
        "telegram-token",
        (":aa",),
        matching(r"(?<!\d)\d{6,12}+:AA[\w-]{30,}+"),
        Example("https://api.telegram.org/bot", "123456789:AA" + _mixed(33), "/getMe"),
        "00112233:AA:BB",
    ),
    Rule(
        "discord-token",
        (".",),
        matching(r"[MNO](?<![\w-].)[\w-]{23,27}+\.[\w-]{6}\.[\w-]{27,}+", is_opaque),
        Example("", f"M{_mixed(23)}.{_mixed(6)}.{_mixed(38)}"),
        "MicrosoftExtensionsHosting.Server.BackgroundServiceExceptionBehavior",
    ),
    Rule(
        "discord-webhook",
        ("/api/webhooks/",),
        matching(r"discord(?:app)?\.com/api/webhooks/\d{1,24}+/([\w-]{32,}+)"),
        Example("https://discord.com/api/webhooks/1234567890/", _mixed(68)),
        "https://discord.com/api/webhooks/1234567890/TOKEN",
    ),
    _token("vault-token", "hvs. hvb. hvr.", r"hv[sbr]\.[\w-]{24,}+", "hvs." + _mixed(90), "hvs.example.org"),
    _token("digitalocean-token", "_v1_", r"do[opr]_v1_[0-9a-f]{64,}+", "dop_v1_" + _hex(64), "dop_v1_client"),
    Rule(
        "azure-key",
        ("accountkey=", "sharedaccesskey="),
        matching(r"(?i)(?:Account|SharedAccess)Key=([a-z0-9+/]{20,}+={0,2})"),
        Example("AccountName=logs;AccountKey=", _mixed(86) + "==", ";EndpointSuffix=core.windows.net"),
        "AccountName=logs;AccountKey=<key>",
    ),
    _token("shopify-token", "shp", r"shp(?:at|ca|pa|ss)_[0-9a-f]{32,}+", "shpat_" + _hex(32), "shpat_token"),
    _token("groq-key", "gsk_", r"gsk_[A-Za-z0-9]{40,}+", "gsk_" + _mixed(52), "gsk_render_node_new"),
    _token("xai-key", "xai-", r"xai-[A-Za-z0-9]{40,}+", "xai-" + _mixed(80), "xai-sdk"),
    _token("perplexity-key", "pplx-", r"pplx-[A-Za-z0-9]{40,}+", "pplx-" + _hex(48), "pplx-70b-online"),
    _token("replicate-token", "r8_", r"r8_[A-Za-z0-9]{32,}+", "r8_" + _mixed(37), "r8_unorm"),
    _token("databricks-token", "dapi", r"dapi[0-9a-f]{32,}+(?:-\d)?", "dapi" + _hex(32), "dapi_client"),
    _token("docker-token", "dckr_", r"dckr_[po]at_[\w-]{24,}+", "dckr_pat_" + _mixed(27), "dckr_pat_..."),
    _token("linear-key", "lin_api_", r"lin_api_[A-Za-z0-9]{32,}+", "lin_api_" + _mixed(40), "lin_api_client"),
    _token("notion-token", "ntn_", r"ntn_[A-Za-z0-9]{40,}+", "ntn_" + _mixed(46), "ntn_pages"),
    _token("atlassian-token", "atatt", r"ATATT[\w=-]{40,}+", "ATATT" + _mixed(120), "ATATTACHMENT"),
    _token("supabase-key", "sbp_ sb_secret_", r"sbp_[0-9a-f]{40,}+|sb_secret_[\w-]{20,}+", "sbp_" + _hex(40), "sbp_id"),
    _token("rubygems-key", "rubygems_", r"rubygems_[0-9a-f]{48,}+", "rubygems_" + _hex(48), "rubygems_version"),
    _token("postman-key", "pmak-", r"PMAK-[0-9a-f-]{48,}+", f"PMAK-{_hex(24)}-{_hex(34)}", "PMAK-1234"),
    _token("sentry-token", "sntry", r"sntry[su]_[\w+/=]{40,}+", "sntryu_" + _hex(64), "sntrys_token"),
    _token("grafana-token", "glsa_ glc_", r"gl(?:sa|c)_[\w+/]{32,}+={0,2}", "glsa_" + _mixed(41), "glc_context"),
    _token("tailscale-key", "tskey-", r"tskey-[\w-]{24,}+", "tskey-auth-" + _mixed(40), "tskey-auth-KEY"),
    _token("mailgun-key", "key-", r"(?<![_-])key-[0-9a-f]{32}\b", "key-" + _hex(32), "cache-key-" + _hex(32)),
    _token("mailchimp-key", "-us", r"[0-9a-f]{32}-us\d{1,2}\b", _hex(32) + "-us14", _hex(32) + "-us-east-1"),
    _token(
        "age-key",
        "age-secret-key-",
        r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
        "AGE-SECRET-KEY-1" + _mixed(58).upper(),
        "AGE-SECRET-KEY-1...",
    ),
    Rule(
        "jwt",
        ("eyj",),
        matching(rf"{EDGE}eyJ[\w-]{{8,}}+(?:\.{{1,2}}[\w-]{{8,}}+){{0,4}}", lambda token: "." in token),
        Example("", f"eyJ{_mixed(17)}.eyJ{_mixed(40)}.{_mixed(43)}"),
        "A JWT starts with eyJhbGciOi.",
    ),
    Rule(
        "url-password",
        ("://",),
        # The password runs to the last @, because people leave that character unescaped.
        matching(
            r"""://[^\s:/"'<>\[]{0,128}+:(?!\d{1,5}+[/?#,])((?:(?!://)[^\s"'<>`]){1,256}?)"""
            r"""@(?![^\s/"',@]{0,64}+@|\w{0,32}+/\w{1,32}+@[A-Za-z])""",
            is_filled_in,
        ),
        Example("postgres://app:", SAMPLE_PASSWORD, "@db.internal:5432/app"),
        "http://localhost:4873/@scope/name and postgres://app:${PASSWORD}@db/app",
    ),
    Rule(
        "url-token",
        ("@",),
        matching(r"https?://([\w-]{20,256}+)(?::(?:x-oauth-basic)?)?@", is_opaque),
        Example("https://", _hex(40), "@git.example.com/app.git"),
        "https://continuous-integration@git.example.com/app.git",
    ),
    Rule(
        "url-secret",
        ("sig=", "signature=", "code=", "session=", "sessionid=", "sid=", "jwt="),
        matching(
            r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-)?signature|code|j?session(?:id)?|sid|jwt)=([\w%+/=~-]{16,}+)", is_opaque
        ),
        Example("https://files.example.com/a.zip?expires=60&sig=", _hex(40), "&v=2"),
        "https://example.com/errors?code=ERR_CONNECTION_REFUSED",
    ),
    Rule(
        "authorization",
        ("authorization",),
        matching(
            r"""(?i)authorization\\?["']?\]?[ ]?[:=,][ ]{0,8}+\\?["']?"""
            rf"(?:bearer|basic|token|bot|api-?key|negotiate|ntlm)[ ]{{1,8}}+{_CREDENTIAL}",
            _is_credential,
        ),
        Example("Authorization: Basic ", _mixed(14) + "=="),
        "Authorization: Bearer $TOKEN",
    ),
    Rule(
        "bearer-token",
        ("bearer ",),
        matching(rf"(?i)bearer[ ]{{1,8}}+{_CREDENTIAL}", is_opaque),
        Example("Send Bearer ", _hex(32)),
        "It uses bearer authentication.",
    ),
    Rule(
        "cookie",
        ("cookie",),
        matching(
            r"""(?i)cookie(?:\\?["']?:|(?<=--cookie))[ ]?\\?["']?"""
            r"([\w.-]{1,80}+=[!#-&(-:<-\[\]-_a-~]*+(?:;[ ]?[\w.-]{1,80}+=[!#-&(-:<-\[\]-_a-~]*+)*)",
            _has_cookie_value,
        ),
        Example("Cookie: ", "theme=dark; sid=" + _hex(24)),
        "Cookie: theme=dark",
    ),
    Rule(
        "secret",
        ("django-insecure-",),
        matching(r"django-insecure-[a-z0-9!@#$%^&*(_=+)-]{50}", is_noise),
        Example("It was ", "django-insecure-" + "k2(x!9@q+w" * 5),
        "Keys that start with django-insecure- are for development.",
    ),
    *COMMAND_RULES,
    *CONNECTION_RULES,
    Rule(
        "password",
        ("pass", "pw", "psk", "pswd", "密码", "密碼", "パスワード", "비밀번호"),
        assigned_to(PASSWORD_STEMS, "password"),
        Example("export DB_PASSWORD=", SAMPLE_PASSWORD),
        "def log_in(password: str): ...",
    ),
    Rule(
        "secret",
        ("secret", "token", "key", "cred", "auth", "salt", "pepper", "_pat", "密钥", "令牌"),
        assigned_to(SECRET_STEMS, "secret"),
        Example('{"api_key": "', _hex(32), '"}'),
        "token = get_token(max_tokens=4096)",
    ),
    *MANIFEST_RULES,
    Rule("high-entropy", ("",), find_random, Example("", _mixed(40)), "commit " + _hex(40)),
)
_NAMES = (*PASSWORD_WORDS, *KEY_WORDS, "pass")

# Where matches overlap, the earlier rule names the marker.
RULES = (
    *ID_RULES,
    Rule(
        "private",
        ("<private",),
        find_doubted,
        Example("Put ", "<private> in the safe that I paid for </private>"),
        "Does <private> work in notes?",
    ),
    Rule(
        "password",
        tuple({hint.strip() for rule in COMMAND_RULES for hint in rule.hints}),
        find_in_argument_lists,
        Example("Command '['mysql', '-u', 'root', '-p", SAMPLE_PASSWORD, "']' failed"),
        "['mysql', '-u', 'root', '-p', 'shop']",
    ),
    Rule(
        "password",
        _NAMES,
        find_in_tables,
        Example("\nuser,password\nadmin,", SAMPLE_PASSWORD, "\n"),
        "\n| Host | Password |\n|---|---|\n| db | required |\n",
    ),
    Rule(
        "password",
        _NAMES,
        find_in_env_lines,
        Example("\nDB_PASSWORD=", "ab(Summer2024)", "\n"),
        "\nDB_PASSWORD=$(cat Summer2024)\n",
    ),
    Rule(
        "password",
        ("echo ", "printf ", "<<"),
        find_written_to_files,
        Example("echo '", SAMPLE_PASSWORD, "' > .db_password "),
        "echo 'db_password' >> .gitignore",
    ),
    Rule(
        "secret",
        (*_NAMES, *LOGIN_WORDS),
        find_nearby,
        Example("use ", SAMPLE_PASSWORD, " as the password "),
        "use argon2id for the password",
    ),
    Rule(
        "secret",
        ("> ", "?\n", "? \n", "？"),
        find_answers,
        Example("\n> Which PIN did you set?\n\n", "4711", "\n\n"),
        "\n> Which password manager do you use?\n\nBitwarden\n\n",
    ),
)
