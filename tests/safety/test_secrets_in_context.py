"""Secrets that only their surroundings give away: a question, a sentence, a table, or an earlier message."""

import re
from unittest.mock import patch

import pytest

from plugin_core.forgetting.erase import erase
from plugin_core.redaction import redact
from plugin_core.redaction.rules import ID_RULES
from plugin_core.store import queries
from plugin_core.store.rescan import rescan
from tests.support.conversation import Conversation

PASSWORD = "Hunt3r" + "hao421"
KEY = "324812e6c67f723a" + "9f44abe1eb5d5ea1"
only_the_first_rules = patch("plugin_core.redaction._rules_to_run", lambda text: range(len(ID_RULES)))


def filled(text):
    return text.replace("SHA", KEY + KEY[:8]).replace("PW", PASSWORD).replace("HEX", KEY)


@pytest.mark.parametrize(
    "marked",
    [
        "CalledProcessError: Command '['mysql', '-u', 'root', '-p«PW»']' returned non-zero exit status 1.",
        "CalledProcessError: Command '['docker', 'login', '-u', 'a', '-p', '«PW»']' returned non-zero exit status 1.",
        'spawn ["/usr/bin/redis-cli","-a","«sunflower»","ping"] failed',
        'args: [\\"curl\\", \\"-u\\", \\"bob:«PW»\\"]',
        "Cannot run [sshpass, -p, «PW», ssh, db]",
        "execFile('sqlcmd', ['-U', 'sa', '-P', '«two words»'])",
        'Error: invalid password "«PW»" for user app',
        "wrong password '«sunflower»' for app",
        "DB_PASSWORD=«ab(PW)»",
        "DB_PASSWORD=«my secret PW»",
        "DB_USER=app\nDB_PASSWORD=«correct horse battery»\nDB_PORT=5432",
        "DB_PASSWORD=«PW» connect to it",
        "PGPASSWORD=«postgres» make test",
        "use «PW» as the password",
        "«PW» is the new root password",
        "the sudo password's «PW»",
        "I changed the password yesterday to «PW».",
        "pw «hunter22»",
        "user admin, pass «PW»",
        "the passwords are «PW» and «Summer2024»",
        "Passwort: «sonnenblume»",
        "SMTP_PASS=«abcd efgh ijkl mnop»",
        "cat > .db_password <<EOF\n«PW»\nEOF",
        "creds are admin:«PW»",
        "login admin / «PW»",
        "log in as bob@example.com with «PW»",
        "log in as bob with «Summer2024»",
        "log in with «PW»",
        "my creds are «Summer2024»",
        "login: admin / «Summer2024»",
        "user admin, pass «Summer2024»",
        "Credentials:\n«Summer2024»",
        "token «HEX»",
        "token «SHA»",
        "set the token to «SHA»",
        "use «SHA» as the token",
        "here is my Datadog key «HEX»",
        "the key that Dana sent is `«HEX»`",
        "user,password\nadmin,«PW»\nbob,«sunflower»",
        "| User | Password | Role |\n|---|---|---|\n| admin | `«PW»` | owner |\n| bob | «PW» | none |",
        "service\tapi key\nmail\t«HEX»",
        "name;password;role\n;«PW»;owner",
        "USER    PASSWORD\nadmin   «PW»",
        "Username\nadmin\nPassword\n«PW»",
        "Passwort: «PW»",
        "Das Datenbankpasswort lautet «PW»",
        "la contraseña es «PW»",
        "le mot de passe est «PW»",
        "Пароль: «PW»",
        "echo '«PW»' > .db_password",
        "printf %s «HEX» | sudo tee /run/secrets/mail",
        "Put «<private> in the safe that Dana paid for </private>» please",
        "Use «<private> for now, Dana earns 90,000»\n\nGo on.",
        "btw «<private> should I tell Dana?»",
        "This part is «<private>. I earn 90,000.»",
        "```\nhost: «<private>db.acme.test»\n```",
    ],
)
def test_what_surrounds_a_secret_gives_it_away(marked):
    redacted = redact(filled(re.sub("[«»]", "", marked)))
    assert re.sub(r"\[redacted:[a-z-]+\]", "«»", redacted) == re.sub("«[^»]*»", "«»", marked)
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "The password for db01prod is in the vault.",
        "Hash the password with Argon2Hasher or sha256.",
        "The token bug came in commit HEX",
        "Fixed token refresh (SHA)",
        "Fixed the password reset (SHA)",
        "Fixed login (SHA)",
        "SHA is the token fix",
        "All tests pass with Node20LTS",
        "All tests pass: Node20LTS",
        "All tests pass\nNode20LTS",
        "Tests pass on Python3.12 and Ubuntu22",
        "Tests pass on node18 / node20",
        "Sign in with Office365 fails",
        "Sign in with Google/Office365",
        "Use Office365 as the login provider",
        "Log in to Win2019Server",
        "The cache key HEX is stale.",
        "All pass (build+test), so log in as root@web01prod",
        "The login page is in src/Login2fa.tsx",
        "subprocess.run(['mysql', '-u', user, '-p', password])",
        "subprocess.run(['docker', 'login', '-p', chosen])",
        "| Model | Tokens |\n|---|---|\n| gpt4omini | 128000 |",
        "connect(\n  user, password, host\n  first, second, third\n)",
        "DB_PASSWORD=read(path)",
        "Wrap it in <private> tags in Claude Code 2.",
    ],
)
def test_what_only_stands_near_such_a_word_stays(text):
    assert redact(filled(text)) == filled(text)


def answer_in_a_dialog(chat, question, answer):
    chat.user("Set up the database.").tool("AskUserQuestion", {}, answers={question: answer}).stop()


def answer_in_a_prompt(chat, question, answer):
    chat.exchange("Set up the database.", question)
    chat.ask(answer)
    chat.exchange(answer)


answering = pytest.mark.parametrize("answer_with", [answer_in_a_dialog, answer_in_a_prompt])


@answering
@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("What is the database password?", "PW", "PW"),
        ("Which API key should I use?", "HEX", "HEX"),
        ("Please paste the value of MAIL_TOKEN.", "Here you go: HEX, then deploy", "HEX"),
        ("The server wants a password. What is it?", "it's PW", "PW"),
        ("I need the sudo password to go on.", "sunflower", "sunflower"),
        ("What is the password?", "$uper=Secret", "uper=Secret"),
        ("What is the 2FA code?", "493817", "493817"),
        ("Wie lautet das Passwort?", "sonnenblume", "sonnenblume"),
        ("What is the passphrase?", "correct horse battery staple", "battery"),
        ("Do you have the credentials for staging?", "yes, admin:PW", "PW"),
        ("Could you give me the admin password?", "Sure!\n\nPW", "PW"),
        ("Could you give me the admin password?", "One moment.\n\nI found it in the safe: PW\n\nThen deploy.", "PW"),
        ("Could you give me the admin password?", "Sure!\nsunflower", "sunflower"),
        ("Could you give me the admin password?", "Here you are:\n```\nsunflower\n```", "sunflower"),
        ("What is the DB password?", "it's sunflower, thanks", "sunflower"),
        ("When you are ready, paste the user name and the password.", "sunflower", "sunflower"),
        ("Go ahead and type your password here.", "sunflower", "sunflower"),
        ("What should the admin password be?", "sunflower", "sunflower"),
        ("What would you like to use as the root password?", "sunflower", "sunflower"),
        ("Please provide a value for `DB_PASSWORD`.", "sunflower", "sunflower"),
        ("1. Paste the password", "sunflower", "sunflower"),
        ("Can I have the password?", "sunflower", "sunflower"),
        ("I cannot go on without the password.", "PW", "PW"),
        ("Database password:", "sunflower", "sunflower"),
        ("Should I reset the password?", "yes, to PW", "PW"),
        ("What is the pin?", "493817", "493817"),
    ],
)
def test_the_answer_to_a_question_for_a_secret_is_one(answer_with, question, answer, secret, core, chat):
    answer_with(chat, question, filled(answer))
    chat.exchange("Go on.", f"I got in by {filled(answer)}")
    assert core.files_holding(filled(secret)) == []
    stored = core.texts()
    (core.root / "state.db").unlink()
    core.sweep()
    assert core.texts() == stored and core.files_holding(filled(secret)) == []


@answering
@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Which password hashing scheme do you want?", "scrypt"),
        ("Should I reset the password?", "absolutely"),
        ("Where should I keep the password?", "keychain"),
        ("What is the database password?", "skip"),
        ("What is the database password?", "It is in the env file, read it there"),
        ("Which API key should I use?", "staging"),
        ("Shall I go on once the tests pass?", "release2b"),
        ("Which column is the primary key?", "order2id"),
        ("Done. Users now enter a password, and we hash it.", "deploy"),
        ("Open the app and enter your password.", "splendid"),
        ("I need to add a test for the wrong password.", "deploy"),
        ("Which library should I use to hash the password?", "passlib"),
        ("Which library hashes passwords?", "passlib"),
        ("What should I use to hash the password?", "passlib"),
        ("Which should I build first, signup or forgot password?", "signup"),
        ("What would you like next: billing, or the reset password?", "billing"),
        ("Reset the password?", "absolutely"),
        ("Users now enter a password.", "Node20LTS"),
        ("Which package should I pin?", "numpy"),
        ("Which version should I pin?", "Node20LTS"),
        ("Which GPIO pin is the LED on?", "GPIO17"),
        ("Which provider do you want for login?", "auth0sdk"),
        ("What is the database password?", "I have none. Use this:\n\nservices:\n  db: trust"),
    ],
)
def test_other_answers_stay(answer_with, question, answer, core, chat):
    answer_with(chat, question, answer)
    assert any(text.endswith(answer) for text in core.texts())


@answering
@pytest.mark.parametrize("word", ["test", "commit", "postgres"])
def test_an_everyday_word_is_a_secret_only_in_the_answer(answer_with, word, core, chat):
    for number in range(5):
        Conversation(core).exchange(f"Restart postgres {number} times.")
    answer_with(chat, "What is the database password?", word)
    chat.exchange(later := f"Never {word} on a Friday.")
    [answer] = [text for text in core.texts() if "[redacted:" in text]
    assert answer.endswith("[redacted:secret]") and later in core.texts()


def test_a_word_beside_the_secret_in_an_answer_stays(core, chat):
    answer_in_a_prompt(chat, "What is the database password?", f"Certainly.\n\n{PASSWORD}\n\nDeploy.")
    assert "Certainly.\n\n[redacted:secret]\n\nDeploy." in core.texts()


@pytest.mark.parametrize("secret", [PASSWORD, "marmalade", "p@ss/w0rd!x"])
def test_a_secret_stays_out_where_its_session_repeats_it(secret, core, chat):
    chat.user(f"DB_PASSWORD={secret} connect to it").shell(f"./run.sh admin {secret}")
    chat.assistant(reply := f"I connected using {secret} and it works.").stop(reply)
    chat.user("Again.").tool("Bash", {"command": "./run.sh"}, f"Exit code 1\nerror: {secret} was refused", True).stop()
    assert core.files_holding(secret) == []
    assert "I connected using [redacted:password] and it works." in core.texts()


@pytest.mark.parametrize("is_read_meanwhile", [False, True])
def test_so_does_one_that_a_command_was_first_to_name(is_read_meanwhile, core, chat):
    call = {"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": f"mysql -p{PASSWORD} shop"}}
    chat.user("Look at the orders.").write(type="assistant", message={"content": [call]})
    if is_read_meanwhile:
        core.sweep()
    chat.write(type="user", message={"content": [{"type": "tool_result", "tool_use_id": "a", "content": ""}]})
    chat.assistant(f"{PASSWORD} worked.").stop()
    assert core.files_holding(PASSWORD) == []


def test_a_password_that_is_an_everyday_word_and_other_sessions_are_left_alone(core, chat):
    chat.exchange("Start it with POSTGRES_PASSWORD=postgres and DB_PASSWORD=marmalade", "Now postgres is up.")
    Conversation(core).exchange("We sell marmalade.")
    assert {"Now postgres is up.", "We sell marmalade."} <= set(core.texts())


def test_what_can_only_be_a_secret_stays_out_of_later_sessions_too(core, chat):
    chat.exchange(f"Start it with DB_PASSWORD={PASSWORD} and ADMIN_PASSWORD=Office365")
    Conversation(core).user("Move to Office365.").shell(f"./run.sh admin {PASSWORD}").stop()
    assert core.files_holding(PASSWORD) == [] and "Move to Office365." in core.texts()


def test_a_colour_code_does_not_shield_a_secret_in_an_error(core, chat):
    output = "Exit code 1\nerror: \x1b[1mpassword\x1b[0m=sunflower was refused"
    chat.user("Run it.").tool("Bash", {"command": "./run.sh"}, output, True).stop()
    assert core.files_holding("sunflower") == []


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_new_rule_neither_doubles_nor_revives_what_was_stored_without_it(is_forgotten, core, chat):
    with only_the_first_rules:
        chat.exchange(f"use {PASSWORD} as the password", f"token {KEY}")
    if is_forgotten:
        erase(core.store, core.store.catalog.session("claude-code", chat.id))
    stored = core.texts()
    chat.fork()
    core.sweep()
    assert core.texts() == stored


def write_memory(chat, text):
    (folder := chat.transcript.with_name("memory")).mkdir(exist_ok=True)
    (folder / "notes.md").write_text(text)


def copies(core):
    return queries.notes_where(core.store.catalog, "host", "claude-code")


def test_the_copy_of_a_hosts_memory_repeats_neither_a_secret_nor_private_text(core, chat):
    chat.exchange(f"Deploy to <private>marmalade</private> with DB_PASSWORD={PASSWORD}")
    write_memory(chat, f"We deploy to marmalade.\nRun ./up.sh {PASSWORD}")
    core.sweep()
    core.sweep()
    assert [note.text for note in copies(core)] == ["We deploy to [redacted:private].\nRun ./up.sh [redacted:password]"]


def test_a_new_rule_does_not_revive_the_forgotten_copy_of_a_hosts_memory(core, chat):
    chat.exchange("Hello there.")
    write_memory(chat, f"On staging, use {PASSWORD} as the password")
    with only_the_first_rules:
        core.sweep()
    assert copies(core)
    erase(core.store, copies(core))
    core.sweep()
    assert not copies(core)


def test_a_rescan_takes_out_what_plainly_is_a_password():
    for text in ("use PW as the password", "> What is the password?\n\nPW", "user,password\nadmin,PW"):
        assert PASSWORD not in redact(filled(text), certain=True)


def test_a_rescan_takes_out_a_stored_answer_unless_that_is_a_guess(core, chat):
    with patch("plugin_core.store.withholding.find_in_answer", return_value=[]):
        chat.exchange("Go on.", "What is the password?").exchange(PASSWORD, "And which password is the cache's?")
        chat.exchange("sunflower")
        core.sweep()
    assert PASSWORD in core.texts()
    assert rescan(core.store).messages == 1
    assert {"[redacted:secret]", "sunflower"} <= set(core.texts()) and PASSWORD not in core.texts()
    assert rescan(core.store).messages == 0


@pytest.mark.parametrize(
    ("private", "repeated"),
    [
        ("$184,500", "184500"),
        ("184500", "184 500"),
        ("555-0142-7788", "55501427788"),
        ("call 55501427788 after lunch", "5550.142.7788"),
        ("DE44 5001 0517 5407 3249 31", "de44500105175407324931"),
        ("Zoë Müllerx", "zoe_mullerx"),
        ("Zoe\u0308 Mu\u0308llerx", "zoemuellerx"),
        ("Søren Łukaszx", "soren-lukaszx"),
    ],
)
def test_private_text_stays_out_however_it_is_grouped_or_accented(private, repeated, core, chat):
    chat.exchange(f"Note <private>{private}</private> down.", f"I wrote {repeated} there.")
    assert re.fullmatch(r"I wrote (\[redacted:private\]\W?_?)+ there\.", core.texts()[-1])
