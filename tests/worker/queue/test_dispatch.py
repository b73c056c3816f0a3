import sqlite3
from contextlib import closing

from cofire.worker.config import Config
from cofire.worker.queue.dispatch import QUEUE, TASK, forget_delivered, make_celery


def test_the_embedded_broker_polls_often_and_does_not_grow(tmp_path):
    def stored():
        with closing(sqlite3.connect(folder / "broker.sqlite")) as database:
            return database.execute("SELECT count(*) FROM kombu_message").fetchone()[0]

    (folder := tmp_path / "Zoë's data + more").mkdir()
    app = make_celery(config := Config(data_dir=folder))
    app.send_task(TASK)
    with app.connection_for_read() as connection:
        assert connection.transport.polling_interval == 0.05
        assert connection.default_channel.basic_get(QUEUE, no_ack=True).headers["task"] == TASK
    assert stored() == 1
    forget_delivered(config)
    assert stored() == 0
