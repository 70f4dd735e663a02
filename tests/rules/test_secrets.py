"""Keys are put together at run time, so that no scanner finds one in this file."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from continuity.errors import Refused
from continuity.rules import secrets

ALPHANUMERIC = string.ascii_letters + string.digits
HEX = "0123456789abcdef"
UUID = "3f2a91c0-7c1e-4d2c-9be0-417c41d2c6f0"


def noise(length, alphabet=ALPHANUMERIC, seed=1):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def key_block(body):
    return "-----BEGIN RSA " + f"PRIVATE KEY-----\n{body}\n-----END RSA " + "PRIVATE KEY-----"


GITHUB = "ghp" + "_" + noise(36)
KEYS = [
    ("AWS key", "AKI" + "A" + noise(16, string.ascii_uppercase + "234567")),
    ("GitHub token", GITHUB),
    ("GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("GitLab token", "glpat" + "-" + noise(20)),
    ("API key", "sk" + "-ant-api03-" + noise(95, ALPHANUMERIC + "-_")),
    ("API key", "sk" + "-" + noise(32, HEX)),
    ("Google credential", "AI" + "za" + noise(35)),
    ("Slack token", "xox" + "b-1234567890-987654321-" + noise(24)),
    ("Stripe key", "sk" + "_live_" + noise(24)),
    ("npm token", "npm" + "_" + noise(36)),
    ("JWT", "ey" + "J" + noise(30) + ".ey" + "J" + noise(60) + "." + noise(43)),
    ("private key", key_block(f"{noise(64)}\n{noise(64)}\nAb==")),
    ("private key", key_block(f"Proc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{noise(64)}")),
    ("private key", key_block(noise(64)).replace("\n", "\\n")),
]


@pytest.mark.parametrize(("kind", "key"), KEYS, ids=[kind for kind, _ in KEYS])
@pytest.mark.parametrize("frame", ["First\nUse {} here.", "一\n密钥是{}。", '\n"a\\n{}"', "\nAPI_KEY={}"])
def test_a_key_is_found_on_its_line_and_masked_whole(kind, key, frame):
    text = frame.format(key)
    assert [(secret.kind, secret.line) for secret in secrets.find(text)] == [(kind, 2)]
    assert secrets.mask(text) == frame.format(f"[masked {kind}]")


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("postgres://app:{}@db.internal/shop", "hunter2"),
        ("redis://:{}@cache:6379", "p@" + noise(9)),
        ("curl -u admin:{} localhost", noise(9)),
        ("curl -H 'Authorization: Bearer {}' localhost", noise(30)),
        ('"Authorization": "Basic {}"', noise(22) + "=="),
        ("export AWS_SECRET_ACCESS_KEY={}", noise(20) + "/" + noise(19, seed=2)),
        ("DATADOG_API_KEY={} make", noise(32, HEX)),
        ('"clientSecret": "{}",', noise(32)),
        ('\\"token\\": \\"{}\\"', noise(32)),
        ("password: '{}'", noise(6) + "(&:" + noise(6, seed=2)),
        ("The password is {} for now", noise(14)),
        ("**API key:** `{}`", noise(32)),
        ("login --api-token {} --quiet", noise(32)),
        ("/v1?key=a&token={}&page=2", noise(32)),
        ("数据库密码：{}。", noise(14)),
    ],
)
def test_a_value_is_a_secret_by_where_it_stands(frame, value):
    before, after = frame.split("{}")
    masked = secrets.mask(frame.format(value))
    assert masked.removeprefix(before).removesuffix(after) in (
        "[masked secret]",
        "[masked password]",
        "[masked authorization]",
    )


@pytest.mark.parametrize(
    "text",
    [
        f"commit {noise(40, HEX)}, sha256:{noise(64, HEX)}, session {UUID}",
        f"cache_key: {noise(64, HEX)}; key = {noise(40, HEX)}; token: {UUID}",
        f"password_hash = {noise(60)}, password: $2b$12${noise(53)}",
        f"public_key={noise(44)} nextPageToken={noise(30)} integrity sha512-{noise(86)}==",
        "API_KEY=<your-key> TOKEN=$TOKEN secret=${{ secrets.DEPLOY_KEY_V2 }}",
        "sk-" + "x" * 40 + " ghp_" + "0" * 36 + " sk-ant-api03-... sk-your-key-goes-right-here-1",
        "AKIA" + "IOSFODNN7" + "EXAMPLE",
        "sk-learn-pipeline-for-the-invoices and task-" + noise(30),
        "api_key = os.environ['OPENAI_API_KEY']; token = getOAuth2AccessTokenV2(user)",
        "secret = settings.oauth2ClientSecret; key: invoices/2027/01/report_v2.csv",
        "key: backup-2027-01-02T08h30m00Z password: correct_horse",
        "private_key: ~/.ssh/id_ed25519_k8s_v2",
        "postgres://postgres:postgres@localhost https://user:password@host https://me:${PASS}@host",
        "https://x-access-token:$GH_TOKEN@host ssh://git@host:22/a http://localhost:8080?to=a@b.c",
        "Authorization: Bearer $TOKEN, Authorization: Bearer YOUR_API_TOKEN, bearer authentication",
        key_block("..."),
        "Rotate the key tomorrow; the token is short-lived.",
    ],
)
def test_what_only_resembles_a_secret_raises_no_alarm(text):
    assert secrets.find(text) == []


@pytest.mark.parametrize("alphabet", [ALPHANUMERIC, ALPHANUMERIC + "+/", HEX])
def test_generated_values_are_recognised(alphabet):
    missed = [seed for seed in range(500) if not secrets.find(f"API_KEY={noise(32, alphabet, seed)}")]
    assert len(missed) <= 5


def test_the_public_samples_raise_no_alarm(shared):
    paths = [path for path in (shared / "samples").rglob("*") if path.is_file()]
    assert paths
    for path in paths:
        text = path.read_bytes().decode(errors="replace")
        unescaped = text.replace("\\n", "\n").replace('\\"', '"')
        assert secrets.find(text) + secrets.find(unescaped) == [], path


def test_a_refusal_names_the_line_and_not_the_secret():
    with pytest.raises(Refused) as caught:
        secrets.refuse(f"Fine\n\nUse {GITHUB}", "stdin")
    assert caught.value.reason == "secret"
    assert caught.value.message.startswith("stdin:3: ")
    assert GITHUB[4:12] not in caught.value.message


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        (".env", "DEBUG=1", True),
        ("api/.env.production", "", True),
        ("keys\\id_rsa", "", True),
        ("server.pem", "anything", True),
        ("account.json", json.dumps({"private_key": key_block(noise(64))}), True),
        (".env.example", f"TOKEN={GITHUB}", True),
        (".env.example", "TOKEN=<your-token>", False),
        ("id_rsa.pub", f"ssh-rsa {noise(300)}", False),
        ("ca.pem", f"-----BEGIN CERTIFICATE-----\n{noise(64)}", False),
        ("src/env.py", "key = load()", False),
    ],
)
def test_files_that_hold_credentials(path, content, expected):
    assert secrets.looks_like_credentials(path, content.encode()) is expected


@given(st.lists(st.sampled_from(["token=", "://a:", "@h", '"', "\n", "Bearer ", "é"]) | st.text(max_size=3)))
def test_no_surrounding_text_hides_a_key(pieces):
    around = "".join(pieces)
    assert GITHUB[4:] not in secrets.mask(f"{around} {GITHUB} {around}")
