import { quoteIdentifier } from '../../sql/tokens';
import { Catalog, isUserSchema, ownSchema, type Relation } from '../catalog/catalog';
import type { Session } from '../connection/session';
import { quoteLiteral } from '../values';

/** A row's text must not depend on who wrote it. */
const fixedText = `SET search_path = pg_catalog SET TimeZone = 'UTC' SET DateStyle = ISO SET IntervalStyle = postgres
  SET extra_float_digits = 3 SET bytea_output = hex`;

const ownObjects = `
  CREATE SCHEMA ${ownSchema};
  -- Its order comes from the WAL. An id from a sequence would be what lastval() gives after the user's INSERT.
  CREATE TABLE ${ownSchema}.log (
    id pg_lsn NOT NULL DEFAULT pg_current_wal_insert_lsn(), relation oid, cause text, old text, new text);
  CREATE TABLE ${ownSchema}.position (depth int PRIMARY KEY, digest text, step text);

  CREATE FUNCTION ${ownSchema}.log_row() RETURNS trigger LANGUAGE plpgsql ${fixedText} AS $$ BEGIN
    INSERT INTO ${ownSchema}.log (relation, cause, old, new) VALUES (TG_RELID, TG_ARGV[0], OLD::text, NEW::text);
    RETURN NULL;
  END $$;

  -- A trigger gets no value for a virtual column, so its second argument lists what to select from the row.
  CREATE FUNCTION ${ownSchema}.log_computed_row() RETURNS trigger LANGUAGE plpgsql ${fixedText} AS $$ BEGIN
    EXECUTE format('INSERT INTO ${ownSchema}.log (relation, cause, old, new) VALUES ($1, $2,
      (SELECT ROW(%1$s)::text FROM (SELECT ($3).*) r WHERE $5 <> ''INSERT''),
      (SELECT ROW(%1$s)::text FROM (SELECT ($4).*) r WHERE $5 <> ''DELETE''))', TG_ARGV[1])
    USING TG_RELID, TG_ARGV[0], OLD, NEW, TG_OP;
    RETURN NULL;
  END $$;

  CREATE FUNCTION ${ownSchema}.log_truncate() RETURNS trigger LANGUAGE plpgsql ${fixedText} AS $$ BEGIN
    EXECUTE format('INSERT INTO ${ownSchema}.log (relation, cause, old) SELECT %s, ''truncate'', ROW(gone.*)::text FROM ONLY %s gone',
      TG_RELID, TG_RELID::regclass);
    RETURN NULL;
  END $$;

  CREATE FUNCTION ${ownSchema}.position_of(sequence regclass, OUT last bigint, OUT is_called boolean) LANGUAGE plpgsql AS $$ BEGIN
    last := pg_sequence_last_value(sequence);
    is_called := last IS NOT NULL;
    IF NOT is_called THEN EXECUTE format('SELECT last_value FROM %s', sequence) INTO last; END IF;
  END $$;

  -- Where each sequence belongs. Unlike the sequence itself, this is rolled back with its transaction.
  CREATE TABLE ${ownSchema}.sequences AS
    SELECT format('%I.%I', n.nspname, c.relname) AS name, c.oid::regclass AS sequence, p.last, p.is_called
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
      LATERAL (SELECT * FROM ${ownSchema}.position_of(c.oid) WHERE c.relkind = 'S') p
    WHERE c.relkind = 'S' AND ${isUserSchema};

  CREATE VIEW ${ownSchema}.moved_sequences AS
    SELECT s.*, p.last AS last_now, p.is_called AS is_called_now
    FROM ${ownSchema}.sequences s, ${ownSchema}.position_of(sequence) p
    WHERE (s.last, s.is_called) <> (p.last, p.is_called);

  DO $$ DECLARE each record; BEGIN
    -- Another connection would keep the values that it has cached.
    FOR each IN SELECT seqrelid::regclass AS name FROM pg_sequence WHERE seqcache > 1 LOOP
      EXECUTE format('ALTER SEQUENCE %s CACHE 1', each.name);
    END LOOP;
    -- These would fire during a move.
    FOR each IN SELECT tgrelid::regclass AS relation, tgname, tgenabled FROM pg_trigger WHERE tgenabled IN ('A', 'R') LOOP
      EXECUTE format('ALTER TABLE %s %s TRIGGER %I', each.relation,
        CASE each.tgenabled WHEN 'A' THEN 'ENABLE' ELSE 'DISABLE' END, each.tgname);
    END LOOP;
  END $$`;

/** Triggers fire in the order of their names, and a row must be logged before its effects. */
function triggersOn({ qualified: table, columns }: Relation): string {
  const computed = columns.map(({ name, type, virtual }) =>
    virtual ? `(${virtual})::${type}` : quoteIdentifier(name),
  );
  const log = (cause: string): string =>
    columns.some(({ virtual }) => virtual)
      ? `${ownSchema}.log_computed_row('${cause}', ${quoteLiteral(computed.join())})`
      : `${ownSchema}.log_row('${cause}')`;
  const onRows = `AFTER INSERT OR UPDATE OR DELETE ON ${table} FOR EACH ROW`;
  // Only in WHEN does a cascade count as nested.
  return `
    CREATE TRIGGER "!spotter_direct" ${onRows} WHEN (pg_trigger_depth() = 0) EXECUTE FUNCTION ${log('direct')};
    CREATE TRIGGER "!spotter_effect" ${onRows} WHEN (pg_trigger_depth() > 0) EXECUTE FUNCTION ${log('effect')};
    CREATE TRIGGER "~spotter_truncate" BEFORE TRUNCATE ON ${table} EXECUTE FUNCTION ${ownSchema}.log_truncate()`;
}

/** Makes a newly filled database log its row changes. Its data, as it stands, is the state with no steps. */
export async function installCapture(session: Session): Promise<void> {
  // With no search path, expressions name the schema of all that they use, as they must inside a trigger.
  await session.batch('BEGIN; SET LOCAL search_path = pg_catalog');
  const { relations } = await Catalog.read(session).finally(() => session.batch('ROLLBACK'));
  await session.batch(ownObjects);
  // One transaction for each, since a server has room for only so many locks.
  for (const relation of relations) if (relation.kind === 'table') await session.batch(triggersOn(relation));
}

/** Drawing from a sequence outlives a rollback. */
export const resetSequences = `SELECT setval(sequence, last, is_called) FROM ${ownSchema}.moved_sequences`;
