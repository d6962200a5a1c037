from askgate.harness.cassettes.format import Cassette, read_cassette, write_cassette


def test_a_large_projects_files_are_stored_once_and_read_back_whole(tmp_path):
    inputs = {f"src/{number}.py": f"digest-{number}" for number in range(2000)}
    files = inputs | {"src/1.py": "changed", "new.py": "new"}
    del files["src/2.py"]
    cassette, path = Cassette(scenario={}, events=[], inputs=inputs, files=files), tmp_path / "a.cassette.json"
    write_cassette(cassette, path)
    assert path.read_text().count("src/3.py") == 1
    assert read_cassette(path) == cassette
