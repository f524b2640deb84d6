import type { Cell } from '../../../../core/log/rows';
import type { Session } from '../../connection/session';
import { textOf } from '../../values';

/** A branch ran as its copy's role, so where it wrote `current_user`, the source must get the name of its own. */
export class Roles {
  private constructor(
    /** Absent when the copy is lost. */
    private readonly inBranch: string | undefined,
    readonly current: string,
    /** All that `current_user` can be in the source: a SECURITY DEFINER function runs as its owner. */
    private readonly inSource: string[],
  ) {}

  static async read(session: Session, inBranch: string | undefined): Promise<Roles> {
    const { rows } = await session.query(`SELECT current_user UNION ALL SELECT session_user
      UNION ALL SELECT DISTINCT pg_get_userbyid(proowner) FROM pg_proc WHERE prosecdef`);
    const names = rows.map(([name]) => String(name));
    return new Roles(inBranch, names[0] ?? '', names);
  }

  isBranchRole(cell: Cell | undefined): boolean {
    return this.inBranch !== undefined && cell === this.inBranch;
  }

  namesBranchRole(cell: Cell): boolean {
    return this.inBranch !== undefined && wordPattern([this.inBranch]).test(textOf(cell) ?? '');
  }

  /** Whether the two values are the same but for the role that they name. */
  explain(approved: Cell, written: Cell): boolean {
    if (!this.inBranch || !this.namesBranchRole(approved)) return false;
    const names = wordPattern([this.inBranch, ...this.inSource]);
    return textOf(approved)?.replace(names, '\0') === textOf(written)?.replace(names, '\0');
  }
}

function wordPattern(names: string[]): RegExp {
  const escaped = names.toSorted((one, other) => other.length - one.length).map((name) => name.replace(/\W/g, '\\$&'));
  return new RegExp(`(?<!\\w)(?:${escaped.join('|')})(?!\\w)`, 'g');
}
