import random
import string
import time

import pytest

from memidx.core.masking import MASK, holds_credential, mask, mask_secrets


@pytest.mark.parametrize(
    ("setting", "secret"),
    [
        ('open_store("db1", "shop", "{}")', "mango6456"),
        ("db.internal:5432:orders:report:{}", "s3cr3tP@ss"),
        ("exporter system/{}@orders", "Harbor2024"),
        ("| user | pass |\n|--|--|\n| ann | see vault |\n| tom | {} |", "Maple#1384"),
        ("try {}, that is the password from staging", "Dragon2017"),
        ("the key they sent me, {}, is new", "6d6f3c9f0ac9056a" * 2),
        ("login with admin / {}", "correct-horse-9"),
        ("服务器密码改成了{}，你再试试", "winter7608"),
        ("passowrd = {}", "mangosilver"),
        ("PASSWORD={0}\n\nthen\n\nI ran it with {0} again", "maple77"),
    ],
)
def test_shape_and_surroundings_give_a_secret_away(setting, secret):
    assert mask_secrets(setting.format(secret)) == setting.format(MASK)


@pytest.mark.parametrize(
    "fact",
    [
        "The theme is called Winter2024.",
        "User prefers gemini25 for summaries and the admin panel runs on tomcat10.",
        "The login page broke in commit 3f9a1c07be5d4e2f8a6b90c1d2e3f4a5b6c7d8e9.",
        "Auth tokens are signed with ES256 and hashed with argon2id; see RFC7519.",
        "Passwords are hashed with pbkdf2_sha256 and compared by checkPassword2().",
        "The database runs on db-prod-01 (m5.xlarge, us-east-1), user app_rw2.",
        "ssh to bastion02 as deploy2024 first.",
        "The login flow uses OAuth2Client and OAuth2PasswordBearer from FastAPI.",
        "Secrets live in the k8s namespace team42, sealed with kubeseal v0.24.",
        "The API returns ISO8601 dates; S3Client and EC2Instance wrap boto3.",
        "Connect with psycopg2 or mysql2; the charset is utf8mb4, the collation utf8mb4_0900_ai_ci.",
        "The session cache key is built by toBase64URL and i18nKeyFor.",
        "The AWS account uses role AdminAccess2024 for deploys.",
        "Login e2e tests fail on iPhone15 and Pixel7Pro with Chrome120.",
        "The token endpoint was fixed in a1b3c4d and 5e4f3a1.",
        "Use key pair ed25519 and cipher aes256-gcm@openssh.com or chacha20-poly1305@openssh.com.",
        "The user service pod is user-service-7d9f8b6c5-x2k4j.",
        "The password reset mail is tracked in PROJ-1234 and org/repo#512.",
        "The API client needs @types/node@20 and eslint@8.57, TypeScript5 too.",
        "The Stripe customer cus_NffrFeUfNV2Hib is our test account.",
        "The signing key's fingerprint is 4AEE18F83AFDEB23A1B2C3D4E5F60718293A4B5C.",
        "The password is mandatory, the password is configurable",
        "The password is alphanumeric",
        "数据库用 mysql8 和 redis7，登录模块在 auth2024 分支。",
        "Log in with Auth0, then call getS3URL or parseJWTv2 with the token.",
        "The login uses Office365 or Microsoft365 SSO on Windows2019.",
        "The API key cache uses xxhash64, murmur3_32, base58btc and secp256k1.",
        "The user asked for claude-opus-4-1-20250805 and gpt-4o-2024-08-06 with the API key from the vault.",
        "The database host is orders2023, the account is billing77.",
        "ANOTHER_SECRET=another_value",
        "The ssh server runs on x86_64-linux-gnu with libssl3 and OpenSSL3, h2o4gpu and log4j2.",
        "API video: https://youtu.be/dQw4w9WgXcQ and https://www.youtube.com/watch?v=dQw4w9WgXcQ",
    ],
)
def test_names_in_talk_of_access_are_no_secrets(fact):
    assert not holds_credential(fact)


def test_a_crowded_stretch_is_masked_whole_and_the_rest_is_read():
    text = "first\n" + "key=" * 50_000 + "password=hunter22\n" + "plain words\n" * 1000 + "pwd=tiger99 why?"
    masked = mask_secrets(text)
    assert "hunter22" not in masked
    assert masked.startswith("first\n")
    assert masked.endswith("plain words\n" * 500 + f"pwd={MASK} why?")


def test_a_huge_list_of_hashes_stays():
    noise = random.Random(1)
    log = "".join(f"{noise.randbytes(20).hex()} Tidy the parser\n" for _ in range(10_000))
    assert mask_secrets(log) == log


@pytest.mark.parametrize("unit", ["key=", "token ", " -p", "密码", "db {:.12} ", "{:.24} "])
def test_a_hostile_megabyte_takes_little_time(unit):
    noise = random.Random(1)
    words = ("".join(noise.choices(string.ascii_letters + string.digits, k=24)) for _ in range(1000))
    piece = "".join(map(unit.format, words))
    text = piece * (1_000_000 // len(piece))
    started = time.process_time()
    mask(text)
    assert time.process_time() - started < 3  # under 1 s on an idle machine


def test_a_password_in_the_middle_of_a_long_log_is_masked():
    log = "".join(f"worker-{n:04} is done\n" for n in range(1000))
    line = 'connect(host, "root", "{}")\n'
    assert mask_secrets(log + line.format("Maple#1384") + log) == log + line.format(MASK) + log


@pytest.mark.parametrize(
    ("path", "is_key"),
    [("v3", True), ("ws/v3", True), ("api/key", True), ("shop/commit", False), ("v1/orders", False)],
)
def test_a_hexadecimal_key_in_a_urls_path_is_masked_and_a_hash_is_not(path, is_key):
    digits = random.Random(1).randbytes(16).hex()
    assert (digits not in mask_secrets(f"Call https://node.example.com/{path}/{digits} first.")) == is_key


def test_the_ids_in_a_long_log_stay_and_its_password_goes():
    noise = random.Random(1)
    ids = ("".join(noise.choices(string.ascii_letters + string.digits, k=12)) for _ in range(2000))
    log = "".join(f"10:00:01 INFO user123 GET /orders request_id={x}\n" for x in ids)
    line = 'connect(host, "root", "{}")\n'
    assert mask_secrets(log + line.format("Maple#1384")) == log + line.format(MASK)
