from tests.support import write


def test_a_password_that_only_its_topic_gives_away_is_masked_in_every_output(cli, memory_file):
    write(memory_file, "- Hunter22x <!-- id:m001 topic:db-password at:2027-01-01 -->\n")
    commands = ["list", "list --json", "find db-password", "search db password --json", "search db password"]
    for command in [*commands, "read", "briefing", "export --format csv", "export --format markdown"]:
        shown = cli(*command.split()).stdout
        assert "db-password" in shown and "Hunter22x" not in shown, command
    assert "Hunter22x" in cli("list", "--raw").stdout
