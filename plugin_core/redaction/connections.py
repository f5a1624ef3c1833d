"""Rules for passwords that only their position gives away: in connection strings, login files, SQL and calls."""

from plugin_core.redaction.patterns import EDGE, SAMPLE_PASSWORD, Example, Rule, compiled, matching
from plugin_core.redaction.values import is_filled_in, is_noise

_STRING = r"""(?:[bNE]?'((?:[^'\n]|''){1,200}+)'|b?"([^"\n]{1,200}+)"|\\"([^"\n]{1,200})\\")"""
_ARGUMENT = (
    r"""\s{0,40}+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|\{[^{}]{0,200}+\}|[^,()\n]{1,80}+(?:\([^()]{0,80}+\))?),"""
)
_BLANK = r"(?:\s|\\[nt]){1,40}+"
# Output of `grep -n` has this shape too, so an unusual port counts only after something other than a file's name.
_PGPASS_PORT = r"""(?:\*|543\d|6432|6543|(?<!\.\w\w:)(?<!\.log:)(?<!\.txt:)\d{4,5}+(?=:[a-z*]\S{1,200}+(?![^\r\n])))"""
_PGPASS_NAME = r"(?:[A-Za-z_][\w.@-]{0,62}+|\*)"
_SECOND_ARGUMENT = r"""(?x: auth[ ]?[=:][ ]?(?=[(\[]) | (?:Basic|Digest|Ntlm|Proxy|basic_?)[Aa]uth\w{0,12}+ | \.login
    | \.auth(?=\() | (?:Network|Password|Plain)Credentials? | PasswordAuthentication | UserPassword
    | WiFi\.begin | auth\.basic | Credentials\.basic | jwt\.(?:sign|verify|encode|decode) | createHmac
    | PlainTextAuthProvider )"""
_THIRD_ARGUMENT = r"(?:getConnection|mysqli?_connect|new mysqli|new PDO|ldap_bind|ftp_login)"


def _is_given(value: str) -> bool:
    return is_noise(value) or (is_filled_in(value) and not compiled(r"\?|:\w++|[HRE]S\d{3}").fullmatch(value))


def _rule(hints: str, pattern: str, example: str, near_miss: str) -> Rule:
    """`hints` are separated by commas, and `«»` marks the secret's place in the example."""
    before, after = example.split("«»")
    find = matching(pattern, _is_given)
    return Rule("password", tuple(hints.split(",")), find, Example(before, SAMPLE_PASSWORD, after), near_miss)


CONNECTION_RULES = (
    _rule(
        "@tcp,@unix(,@cloudsql(,@/,@(",
        r""":(?<=\w:)(?!//)((?:[^\s"'`:]|:(?!\w{1,40}+:)){1,128}?)@(?:(?:tcp[46]?|unix|cloudsql|)\([\w./:\[%$-]|/\w)""",
        "app:«»@tcp(db:3306)/shop",
        "%s:%s@tcp(%s)/shop",
    ),
    _rule(
        "@",
        r""":(?<=\w:)(?!//)([^\s"'`:/@]{3,128}+)@(?<!\}@)[\w.-]{1,253}+:\d{2,5}+/\w""",
        "app:«»@db.internal:5432/shop",
        "scp notes:old@backup:files/",
    ),
    _rule(
        ":",
        rf""":(?<=[\w*]:){_PGPASS_PORT}:{_PGPASS_NAME}:{_PGPASS_NAME}:((?:[^\s"'`\\]|\\[:\\])++)""",
        " db.internal:5432:shop:app:«» ",
        " hostname:port:database:username:password ",
    ),
    _rule(
        "password",
        rf"{EDGE}(?:machine{_BLANK}[^\s\\]{{1,253}}+|(?<![^\n])default)"
        rf"(?:{_BLANK}(?:login|account|port){_BLANK}[^\s\\]{{1,200}}+){{1,3}}+"
        rf"""{_BLANK}password{_BLANK}(?:"([^"\n]{{1,200}}+)"|([^\s"'`\\]++))"""
        rf"|{EDGE}machine{_BLANK}[\w-]{{1,63}}+\.[\w.-]{{1,190}}+{_BLANK}password{_BLANK}([^\s\"'`\\]++)",
        "machine example.com\n  login bob\n  password «» ",
        "The machine asks for a login and a password each time.",
    ),
    _rule(
        "sqlplus,expdp,impdp,rman ,sqlldr,oracle:,as sysdba,connect ,conn ",
        rf"{EDGE}(?:(?:sqlplus|expdp|impdp|sqlldr|rman target)(?: -\w{{1,8}}+){{0,3}}+ (?:userid=)?[\"']?"
        rf"|jdbc:oracle:\w{{1,8}}+:|(?i:conn(?:ect)?) (?=[^\s@]{{1,100}}+(?:@\w| (?i:as sysdba))))"
        rf"""[\w$#]{{1,40}}+/(?:\\?"([^"\n]{{1,80}}?)\\?"|([^\s@"'`/;]{{1,80}}+)(?!/))""",
        "sqlplus scott/«»@orcl",
        "sqlplus / as sysdba",
    ),
    _rule(
        "identified ",
        r"(?i:(?:\b(?:user|to|exists) \S{1,100}+\s{1,20}+identified|(?-i:IDENTIFIED)) (?:with \S{1,40}+ )?by)\s{1,20}+"
        rf"(?:(?i:password )?{_STRING}|(?=\w{{0,80}}?[\d#$;])(\w[\w#$!@-]{{2,80}}+))",
        "CREATE USER app IDENTIFIED BY '«»';",
        "Rows are identified by their primary key.",
    ),
    _rule(
        "password",
        r"(?i:\b(?:(?:with|encrypted|login|superuser|createdb)\s{1,20}+password\s{1,20}+(?=[NE]?')"
        r"|(?:create|alter) (?:user|role) [^;]{1,200}?\bpassword\s{1,20}+"
        rf"|set password for \S{{1,100}}+ ?= ?(?:password\()?)){_STRING}",
        "ALTER USER app PASSWORD '«»';",
        "ALTER USER app PASSWORD NULL;",
    ),
    _rule(
        "auth,.login(,credential,userpassword,wifi.begin,jwt.,createhmac",
        rf"{_SECOND_ARGUMENT}[(\[]{_ARGUMENT}\s{{0,40}}+{_STRING}",
        "requests.get(url, auth=('bob', '«»'))",
        "requests.get(url, auth=(user, password))",
    ),
    _rule(
        "bcrypt.,cookieparser(,password_hash(,make_password(",
        rf"(?:bcrypt\.(?:hash|compare|checkpw)\w{{0,4}}+|cookieParser|password_hash|make_password)\({_STRING}",
        'bcrypt.hash("«»", 10)',
        "bcrypt.hash(password, 10)",
    ),
    _rule(
        "getconnection(,_connect(,new mysqli,new pdo,ldap_bind,ftp_login",
        rf"{_THIRD_ARGUMENT}\({_ARGUMENT}{_ARGUMENT}\s{{0,40}}+{_STRING}",
        'DriverManager.getConnection(url, "app", "«»")',
        'DriverManager.getConnection(url, "app", password)',
    ),
)
