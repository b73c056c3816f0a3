"""How messages travel when there is no separate broker."""

from kombu.transport import sqlalchemy


class Transport(sqlalchemy.Transport):
    polling_interval = 0.05  # Kombu would pass the transport option of this name on to SQLAlchemy, which refuses it
