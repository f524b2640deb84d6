import type { ApplyPlan } from '../../../../core/ports/engine';
import type { Session } from '../../connection/session';
import type { Drift } from './drift';
import type { Ids } from './ids';
import type { Lookup } from './lookup';
import type { Roles } from './roles';
import type { Tables } from './tables';

/** The user's database in one open transaction, and the plan that is held against it. */
export interface Source {
  session: Session;
  lookup: Lookup;
  tables: Tables;
  ids: Ids;
  drift: Drift;
  roles: Roles;
  plan: ApplyPlan;
}
