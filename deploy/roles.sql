-- Run by psql at Postgres's first start. Workers own nothing, so they cannot lift row-level security.
\getenv owner_password OWNER_PASSWORD
\getenv worker_password WORKER_PASSWORD
CREATE ROLE ticketplan_app;
CREATE ROLE ticketplan_owner LOGIN PASSWORD :'owner_password' IN ROLE ticketplan_app;
CREATE ROLE ticketplan_worker LOGIN PASSWORD :'worker_password' IN ROLE ticketplan_app;
ALTER DATABASE :"DBNAME" OWNER TO ticketplan_owner;
-- Only a superuser may add it.
CREATE EXTENSION IF NOT EXISTS vector;
