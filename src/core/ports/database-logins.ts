import { UserError } from '../../base/errors';

/** A connection failed for want of a password, or of a URL, that the user could give. */
export class LoginNeeded extends UserError {}
