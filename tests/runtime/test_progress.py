import io
import sys

from morphemb.runtime.progress import hiding_notes, note, showing_notes, warn


def test_notes_are_always_logged_and_shown_only_when_asked_for(caplog, capsys):
    caplog.set_level("INFO", "morphemb")
    note("100% unasked"), warn("unasked")
    with showing_notes(False), hiding_notes():
        warn("still unasked")
    with showing_notes():
        with showing_notes(False):
            note("shown")
        with hiding_notes(), showing_notes():
            note("a detail"), warn("careful")
    assert capsys.readouterr() == ("", "shown\nWarning: careful\n")
    assert [record.levelname for record in caplog.records] == ["INFO", "WARNING", "WARNING", "INFO", "INFO", "WARNING"]
    assert caplog.messages[0] == "100% unasked"


def test_a_closed_standard_error_does_not_stop_the_work(monkeypatch, caplog):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    sys.stderr.close()
    with showing_notes():
        warn("unread")
    assert caplog.messages == ["unread"]
