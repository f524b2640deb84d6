export { withoutLinks } from '../core/plain-text';
