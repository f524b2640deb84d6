/** `body` is PL/pgSQL, and `when` is all of CREATE TRIGGER between its name and EXECUTE. */
export function trigger(name: string, when: string, body: string, kind = 'TRIGGER') {
  return `CREATE FUNCTION ${name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN coalesce(NEW, OLD); END $$;
    CREATE ${kind} ${name} ${when} EXECUTE FUNCTION ${name}();`;
}
