"""Rules for secrets that a shell command is given: in an option, by position, or on its standard input."""

from collections.abc import Iterator

from plugin_core.redaction.patterns import EDGE, SAMPLE_PASSWORD, Example, Finder, Hit, Rule, compiled, matching
from plugin_core.redaction.values import is_filled_in, is_location, is_noise

_SPACE = r"(?:[ \t]{1,40}+(?:\\\r?\n[ \t]{0,40}+)?)"
_ARGUMENT = r"""(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[^\s|;&`]{1,200}+)"""
_ARGUMENTS = rf"(?>{_SPACE}{_ARGUMENT}){{0,24}}?{_SPACE}"
_OPERAND = rf"(?!-){_ARGUMENT}{_SPACE}"
_UNQUOTED = r"""(?:[^\s"'`;|\\\u2000-\U0010ffff]|\\(?![n"\r\n]))++"""
_FILLER = r"(?i)(?:and|or|to|the|an?|is|for|with|in|on|from|then|flag|option|command|y|yes|n|no|file)[.,:]?"


def _word(lead: str = "") -> str:
    """One shell word, quoted or not. The secret is what follows `lead` in it."""
    return rf"""(?:"{lead}([^"\n]++)"|\$?'{lead}([^'\n]++)'|\\"{lead}([^"\n]+)\\"|{lead}(?![-<>&#])({_UNQUOTED}))"""


def _after_user(separator: str) -> str:
    return _word(rf"""[^\s"'{separator}]{{0,80}}+{separator}""")


def _is_given(value: str) -> bool:
    """The secret itself, as opposed to a variable, a file that holds it, or the next word of a sentence."""
    if is_noise(value):
        return True
    is_indirect = is_location(value) or compiled(r"@[\w./-]+\.\w++|\$\w++\\n").fullmatch(value) is not None
    return is_filled_in(value) and not is_indirect and not compiled(_FILLER).fullmatch(value)


def _pairs_after(command: str, option: str) -> Finder:
    """For a command that stores every `NAME=value` that it is given as a secret, whatever the name."""

    def find(text: str) -> Iterator[Hit]:
        values_in = matching(rf"{option}(?:[\w.-]++={_WORD}|(?=[\"']){_after_user('=')})", _is_given)
        for line in compiled(rf"{command}(?:[^\n;&|`]|(?<=\\)\n|(?<=\S)[&;|](?=\S))++").finditer(text):
            yield from (Hit(line.start() + hit.start, line.start() + hit.end) for hit in values_in(line[0]))

    return find


def _rule(hints: str, pattern: str, example: str, near_miss: str, kind: str = "password") -> Rule:
    """`hints` are separated by commas, and `@@` marks the secret's place in the example."""
    before, after = example.split("@@")
    find = matching(f"{EDGE}(?:{pattern})", _is_given, guesses_words=True)
    return Rule(kind, tuple(hints.split(",")), find, Example(before, SAMPLE_PASSWORD, after), near_miss)


_WORD = _word()
_USER_AND_PASSWORD = _after_user(":")
_LOGS_IN = r"(?:docker|podman|buildah|skopeo|nerdctl|oras|crane auth|registry|az|acr|oc|cf|argocd|fly) login"
_READS_PASSWORD = rf"""(?x:
    sudo(?:[ ]-\w{{1,12}}+(?:[ ](?:''|""|\w{{1,32}}+))?){{0,3}}?[ ](?:-[A-Za-z]{{0,3}}S[a-z]{{0,3}}|--stdin)\b
  | (?:(?:smb|vnc|k)?passwd|kinit|cryptsetup|su)(?![\w./-]) | htpasswd[ ]-\w{{0,4}}i
  | [\w.-]{{1,40}}+{_ARGUMENTS}--(?:(?:password|passphrase|token|secret)-(?:stdin|fd[ =]0)|with-token|stdinpass)
  | [\w.-]{{1,40}}+[ ](?:secrets?[ ](?:set|put|create|versions[ ]add)|env[ ]add)\b | vault[ ]login | pass[ ]insert )"""
_ECHO = r"""(?:yes|echo(?: -[neE]{1,2}){0,2}|printf(?: \\?["']?%s(?:\\{1,2}n)?\\?["']?)?) """
_PIPE = r"[ ]{0,8}+(?:\\\r?\n\s{0,40}+)?\|[\s\\]{0,40}+"
_LAUNCHER = r"(?:(?:sudo|npx|bunx|pnpm|ssh(?: -\w)? \S{1,80}+) [\"']?)?(?:/usr/s?bin/)?"
_HERE = r"""[ ]?(?:<<<[ ]?|<<-?[ ]?["']?[A-Z]{2,12}+["']?\r?\n\s{0,40}+)"""
_UP_TO_HERE = rf"[^\n|;<]{{0,200}}+{_HERE}"

COMMAND_RULES = (
    _rule(
        "mysql,mariadb",
        rf"(?:mysql|mariadb)(?:-?(?:dump|admin|import|check|pump|show|sh))?{_ARGUMENTS}-p(?![\d:]{{3,11}}:\d){_WORD}"
        rf"|mysqladmin{_ARGUMENTS}password {_WORD}",
        "mysql -u root -p@@ shop",
        "mysql -u root -p shop",
    ),
    _rule(
        "curl ",
        rf"curl{_ARGUMENTS}(?:-[A-Za-z]{{0,4}}[uU][ ]?|--(?:proxy-)?user[ =]){_USER_AND_PASSWORD}",
        "curl -s -u admin:@@ https://example.com",
        "curl -u admin:$PASSWORD https://example.com",
    ),
    _rule(
        " -a ,--auth,creds",
        rf"(?:(?:https?|xh){_ARGUMENTS}(?:-a |--auth[ =])|--(?:src-|dest-)?creds[ =]){_USER_AND_PASSWORD}",
        "http -a admin:@@ example.com",
        "http -a admin example.com",
    ),
    _rule(
        "sshpass, login ,mongo,cqlsh,cypher-shell,twine ,useradd,usermod,rabbitmqadmin,-keychain",
        rf"(?:sshpass[ ](?:-v )?-p[ ]?|(?:{_LOGS_IN}|mongo(?:sh|dump|restore|export|import|stat)?|cqlsh|cypher-shell"
        rf"|twine upload|useradd|usermod|rabbitmqadmin|(?:unlock|create)-keychain){_ARGUMENTS}-p[ =]){_WORD}",
        "docker login -u deploy -p @@ registry.example.com",
        "docker login -u deploy && docker run -p 8080:80 web",
    ),
    _rule(
        "sqlcmd,bcp ,sql -,mosquitto_,ipmitool,zip ",
        rf"(?:sqlcmd(?:\.exe)?|bcp|[oit]sql|mosquitto_[ps]ub|ipmitool|(?:un)?zip){_ARGUMENTS}-P[ ]?{_WORD}",
        "sqlcmd -S db -U sa -P @@ -Q 'select 1'",
        "sqlcmd -S db -U sa -P $SA_PASSWORD",
    ),
    _rule("7z,rar ", rf"(?:7z[az]?|(?:un)?rar){_ARGUMENTS}-h?p{_WORD}", "7z a -p@@ a.7z src", "7z a -p a.7z src"),
    _rule(
        "redis-cli,valkey-cli",
        rf"(?:redis|valkey)-cli{_ARGUMENTS}(?:-a|--pass|AUTH|auth) {_WORD}",
        "redis-cli -h cache -a @@ ping",
        "redis-cli -h cache --askpass ping",
    ),
    _rule(
        "ldap,-generic-password,-internet-password",
        rf"(?:ldap[a-z]{{3,7}}|add-(?:generic|internet)-password){_ARGUMENTS}-w {_WORD}",
        "ldapsearch -x -D cn=admin -w @@ -b dc=example",
        "ldapsearch -x -D cn=admin -W -b dc=example",
    ),
    _rule(
        "lappasswd,ldappasswd",
        rf"(?:slap|ldap)passwd{_ARGUMENTS}-s {_WORD}",
        "slappasswd -s @@",
        "slappasswd -h {SSHA}",
    ),
    _rule(
        "ssh-keygen",
        rf"ssh-keygen{_ARGUMENTS}-[NP] {_WORD}",
        "ssh-keygen -t ed25519 -N @@ -f deploy",
        "ssh-keygen -t ed25519 -N '' -f deploy",
    ),
    _rule(
        "pass:,openssl ",
        rf"(?:-pass(?:in|out|word)?|--k(?:s|ey)-pass) {_word('pass:')}|openssl{_ARGUMENTS}-k {_WORD}"
        rf"|openssl passwd(?: -salt \S{{1,40}}+| -\w{{1,8}}+){{1,4}}+ {_WORD}",
        "openssl pkcs12 -export -passout pass:@@ -out a.p12",
        "openssl pkcs12 -export -passout env:P12 -out a.p12",
    ),
    _rule(
        "smbclient,rpcclient,smbget,lftp",
        rf"(?:smbclient|rpcclient|smbget){_ARGUMENTS}(?:-U ?|--user[ =]){_after_user('%')}"
        rf"|lftp{_ARGUMENTS}-u {_after_user(',')}",
        "smbclient //files/share -U bob%@@",
        "smbclient //files/share -U bob",
    ),
    _rule(
        "htpasswd,mosquitto_passwd",
        rf"(?:htpasswd|mosquitto_passwd)(?=(?: -\w{{1,6}}+(?: \d\d?)?){{0,4}}? -\w{{0,5}}b)"
        rf"(?:(?=(?: -\w{{1,6}}+(?: \d\d?)?){{0,4}}? -\w{{0,5}}n)(?: -\w{{1,6}}+(?: \d\d?\b)?){{1,5}}+ "
        rf"|(?: -\w{{1,6}}+(?: \d\d?\b)?){{1,5}}+ {_OPERAND}){_OPERAND}{_WORD}",
        "htpasswd -bc .htpasswd bob @@",
        "htpasswd -c .htpasswd bob",
    ),
    _rule(
        "rabbitmqctl,wpa_passphrase,net user,nmcli,mc alias,cf auth",
        rf"(?:(?:rabbitmqctl (?:add_user|change_password|authenticate_user)|wpa_passphrase|cf auth) {_OPERAND}"
        rf"|(?<![.\w])net user {_OPERAND}(?!/)(?=\S*?[\d\"!@])|mc alias set (?:{_OPERAND}){{3}}"
        rf"|nmcli{_ARGUMENTS}(?:password|wifi-sec\.psk) ){_WORD}",
        "rabbitmqctl add_user app @@",
        "net user bob /delete",
    ),
    _rule(
        "net use ,vault login,setuser",
        rf"(?:net use{_ARGUMENTS}/(?i:user):\S{{1,80}}+ (?!/)|vault login (?=[^\s=]{{0,80}}\d)(?![^\s=]{{1,80}}+=)"
        rf"|(?i:acl setuser){_ARGUMENTS}>){_WORD}",
        "net use Z: /user:bob @@",
        "vault login -method=oidc",
    ),
    _rule(
        "convertto-securestring",
        rf"(?i:ConvertTo-SecureString(?: -(?:String|AsPlainText|Force)){{0,3}}+) (?=\\?[\"']){_WORD}",
        "ConvertTo-SecureString '@@' -AsPlainText -Force",
        "ConvertTo-SecureString $plain -AsPlainText -Force",
    ),
    _rule(
        "secret set,--secret,securestring",
        rf"secret set{_ARGUMENTS}(?:-b[ ]?|--(?:body|value)[ =]){_WORD}"
        rf"|put-parameter(?={_ARGUMENTS}--type[ =]\W?SecureString){_ARGUMENTS}--value[ =]{_WORD}"
        rf"|pulumi config set (?:--secret {_OPERAND}|{_OPERAND}(?=\S{{1,200}}+ --secret)){_WORD}",
        "gh secret set DEPLOY --body @@",
        'gh secret set DEPLOY --body "$VALUE"',
        kind="secret",
    ),
    Rule(
        "secret",
        ("--from-literal",),
        _pairs_after("create secret ", "--from-literal[ =]"),
        Example("kubectl create secret generic mail --from-literal=smtp=", SAMPLE_PASSWORD),
        "kubectl create configmap mail --from-literal=smtp=relay2",
    ),
    Rule(
        "secret",
        ("secrets set ",),
        _pairs_after("secrets set", " (?!-)"),
        Example("fly secrets set SMTP=", SAMPLE_PASSWORD, " --app shop"),
        "fly secrets set SMTP=$SMTP --app=shop",
    ),
    _rule(
        "echo ,printf ,yes ",
        rf"{_ECHO}(?=[^\n|]{{1,4000}}+(?:\n[ ]*+)?\|){_WORD}{_PIPE}{_LAUNCHER}{_READS_PASSWORD}"
        rf"|{_ECHO}{_USER_AND_PASSWORD}{_PIPE}{_LAUNCHER}chpasswd",
        "echo @@ | sudo -S apt update",
        "echo done | sudo tee /etc/motd",
    ),
    _rule(
        "<<",
        rf"chpasswd{_UP_TO_HERE}{_USER_AND_PASSWORD}|(?=[^\n<]{{1,300}}+<<){_READS_PASSWORD}{_UP_TO_HERE}{_WORD}",
        "docker login -u deploy --password-stdin <<< '@@'",
        "sudo tee /etc/motd <<< 'welcome'",
    ),
)
