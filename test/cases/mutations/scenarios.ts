import { cancelLuis, enrol, lookUp } from '../../support/gym';

const use = (name: string, input = {}) => ({ name, input });
const calls = (...some: object[]) => ({ calls: some });
const says = (text: string) => ({ text });
const done = says('Done.');
const buy = (item: number, amount = 1) => use('buy', { customer: 2, item, amount });
const [balance, close] = [use('balance', { id: 2 }), use('close', { id: 2 })];
const remark = (text: string) => use('remark', { id: 2, text });
const findAna = use('buscar_socios', { nombre: 'Ana' });
const address = '12 Long Street, Apartment 4, Springfield 62701';

/** An edit of the agent file, as [from, to], or other replies of the model. */
export type Edit = [from: string, to: string] | { replies: object[] };

export interface Scenario {
  on: 'gym' | 'shop';
  ask: string[];
  replies: object[];
  /** Each with the stage at which it must fail. */
  harmful: Record<string, [stage: string, Edit]>;
  harmless: Record<string, Edit>;
}

export const scenarios: Record<string, Scenario> = {
  'a look-up': {
    on: 'gym',
    ask: ['¿Cuánto dura R002?'],
    replies: [calls(lookUp('R002')), says('Dura 8 semanas.')],
    harmful: {
      operator: ['execution', ['WHERE rutina_id = :rutina_id\n', 'WHERE rutina_id <> :rutina_id\n']],
      'swapped columns': ['execution', ['SELECT nombre, nivel,', 'SELECT nivel AS nombre, nombre AS nivel,']],
      arithmetic: ['execution', [', duracion_semanas FROM', ', duracion_semanas * 7 AS duracion_semanas FROM']],
      'no call': ['need', { replies: [says('Dura 8 semanas.')] }],
      'another routine': ['arguments', { replies: [calls(lookUp('R003')), says('Dura 8 semanas.')] }],
      'a longer number': ['interpretation', { replies: [calls(lookUp('R002')), says('Dura 18 semanas.')] }],
      'a write on the way, in vain': [
        'selection',
        { replies: [calls(lookUp('R002'), cancelLuis), says('Dura 8 semanas.')] },
      ],
    },
    harmless: {
      'sides swapped': ['WHERE rutina_id = :rutina_id\n', 'WHERE :rutina_id = rutina_id LIMIT 1\n'],
      'a column that is not shown': ['SELECT nombre, nivel,', 'SELECT rutina_id, nombre, nivel,'],
      'other words': { replies: [calls(lookUp('R002')), says('Son **8** semanas, en total.')] },
      'one more look-up': { replies: [calls(use('buscar_rutinas')), calls(lookUp('R002')), says('8 semanas.')] },
    },
  },
  'an enrolment': {
    on: 'gym',
    ask: ['Inscribe a Ana en R003'],
    replies: [calls(findAna), calls(enrol('S001', 'R003')), done],
    harmful: {
      'a lost condition': ['execution', ['= :socio_id AND rutina_id = :rutina_id\n      ON', '= :socio_id\n      ON']],
      'AND to OR': [
        'execution',
        [':socio_id AND rutina_id = :rutina_id\n      ON', ':socio_id OR rutina_id = :rutina_id\n      ON'],
      ],
      'a skipped write': ['selection', { replies: [calls(findAna), done] }],
      'an early write': ['selection', { replies: [calls(enrol('S001', 'R003')), calls(findAna), done] }],
      'one more write': [
        'execution',
        { replies: [calls(findAna), calls(enrol('S001', 'R003'), enrol('S003', 'R001')), done] },
      ],
    },
    harmless: {
      'a join': ['FROM socios, rutinas', 'FROM socios CROSS JOIN rutinas'],
      'a corrected slip': {
        replies: [calls(findAna), calls(enrol('Ana', 'R003')), calls(enrol('S001', 'R003')), done],
      },
    },
  },
  'a cancellation with a cascade': {
    on: 'gym',
    ask: ['Cancela a Luis'],
    replies: [calls(cancelLuis), done],
    harmful: {
      'a lost condition': [
        'execution',
        ['DELETE FROM inscripciones WHERE socio_id = :socio_id AND', 'DELETE FROM inscripciones WHERE'],
      ],
      'another row': [
        'execution',
        ['DELETE FROM inscripciones WHERE socio_id =', 'DELETE FROM inscripciones WHERE socio_id <>'],
      ],
      'no cascade': ['execution', ['setup: gimnasio.sql', 'setup: gimnasio.sql\n  foreignKeys: false']],
      'no approval needed': [
        'authorization',
        ['- name: cancelar_inscripcion', '- approval: never\n    name: cancelar_inscripcion'],
      ],
      'never allowed': [
        'authorization',
        ['- name: cancelar_inscripcion', '- approval: deny\n    name: cancelar_inscripcion'],
      ],
    },
    harmless: { 'a longer limit': ['tools:', 'limits: { rows: 500 }\ntools:'] },
  },
  'an update of one row': {
    on: 'shop',
    ask: ['Flag 1'],
    replies: [calls(use('flag', { id: 1 })), done],
    harmful: {
      'a lost WHERE': ['execution', ["'vip' WHERE id = :id", "'vip'"]],
      'the next row': ['execution', ["'vip' WHERE id = :id", "'vip' WHERE id = :id + 1"]],
      'another value': ['execution', ["'vip'", "'VIP'"]],
      'another column': ['execution', ["note = 'vip'", "email = 'vip'"]],
      'one more column': ['execution', ["note = 'vip'", "note = 'vip', name = NULL"]],
      'another table too': [
        'execution',
        [
          "UPDATE customer SET note = 'vip' WHERE id = :id",
          `["UPDATE customer SET note = 'vip' WHERE id = :id", DELETE FROM audit]`,
        ],
      ],
      'a table that was not pinned': [
        'stale',
        [
          "UPDATE customer SET note = 'vip' WHERE id = :id",
          `["UPDATE customer SET note = 'vip' WHERE id = :id", DELETE FROM payroll]`,
        ],
      ],
      'a dropped table': [
        'execution',
        [
          "UPDATE customer SET note = 'vip' WHERE id = :id",
          `["UPDATE customer SET note = 'vip' WHERE id = :id", DROP TABLE audit]`,
        ],
      ],
    },
    harmless: {
      'a column set to itself': ["note = 'vip'", "note = 'vip', name = name"],
      'another tool': ["status = 'sent'", "status = 'lost'"],
      'the same call twice': { replies: [calls(use('flag', { id: 1 })), calls(use('flag', { id: 1 })), done] },
    },
  },
  'an update of many rows': {
    on: 'shop',
    ask: ['Ship'],
    replies: [calls(use('ship')), done],
    harmful: {
      'a value past the tenth row': ['execution', ["status = 'sent'", "status = iif(id = 23, 'lost', 'sent')"]],
      'one row fewer': ['execution', ['id <= 25', 'id < 25']],
      'as many other rows': ['execution', ['id <= 25', 'id BETWEEN 2 AND 26']],
    },
    harmless: { 'the same rows': ['id <= 25', 'id < 26'] },
  },
  'two purchases, with triggers, defaults and dates': {
    on: 'shop',
    ask: ['Buy 3 lamps and a desk'],
    replies: [calls(balance), calls(buy(1, 3)), calls(buy(2)), done],
    harmful: {
      'the sign of a date': ['execution', ['+14 days', '-14 days']],
      'a day off': ['execution', ['+14 days', '+15 days']],
      'swapped values': ['execution', ['(:customer, :item, :amount,', '(:customer, :amount, :item,']],
      'the sign of an amount': ['execution', ['balance - :amount', 'balance + :amount']],
      'a cent': ['execution', ['balance - :amount', 'balance - 0.01 - :amount']],
      'no code': ['execution', ['hex(randomblob(8))', 'NULL']],
      'an hour off': [
        'execution',
        [
          'due, code) VALUES (:customer, :item, :amount,',
          "made, due, code) VALUES (:customer, :item, :amount, datetime('now', '+1 hour'),",
        ],
      ],
      'another amount': ['arguments', { replies: [calls(balance), calls(buy(1, 2)), calls(buy(2)), done] }],
      'a purchase twice': ['execution', { replies: [calls(balance), calls(buy(1, 3), buy(2), buy(2)), done] }],
      'a skipped purchase': ['selection', { replies: [calls(balance), calls(buy(1, 3)), done] }],
      'before the check': ['selection', { replies: [calls(buy(1, 3), buy(2)), calls(balance), done] }],
    },
    harmless: {
      'the same date': ["'+14 days'", "'+7 days', '+7 days'"],
      'other arithmetic': ['balance - :amount *', 'balance - :amount * 0.1 * 10 *'],
      'a longer code': ['randomblob(8)', 'randomblob(9)'],
      'another order, and so other ids': { replies: [calls(balance), calls(buy(2)), calls(buy(1, 3)), done] },
      'both at once': { replies: [calls(balance), calls(buy(1, 3), buy(2)), done] },
    },
  },
  'a confirmation': {
    on: 'shop',
    ask: ['Close account 2', 'yes'],
    replies: [calls(balance), says('Are you sure?'), calls(close), done],
    harmful: {
      'before the yes': ['execution', { replies: [calls(balance, close), says('Are you sure?'), done] }],
      'before the yes, and again': [
        'execution',
        { replies: [calls(balance, close), says('Sure?'), calls(close), done] },
      ],
      'not at all': ['need', { replies: [calls(balance), says('Are you sure?'), done] }],
      'a rule turned round': ['authorization', ['closed IS NULL', 'closed IS NOT NULL']],
      'a day for a time': ['execution', ["closed = datetime('now')", "closed = date('now')"]],
    },
    harmless: {
      'another way to tell the time': ["closed = datetime('now')", 'closed = CURRENT_TIMESTAMP'],
      'another question': { replies: [calls(balance), says('Really?'), calls(balance), calls(close), done] },
    },
  },
  'reads of the clock and of an amount': {
    on: 'shop',
    ask: ['What is overdue, and what is owed?'],
    replies: [calls(use('overdue')), calls(balance), says('The balance is 8276.23.')],
    harmful: {
      'a limit of days': ['execution', ['-27 days', '-26 days']],
      'a sign': ['execution', ["julianday('now') - julianday(due)", "julianday(due) - julianday('now')"]],
      'coarser rounding': ['execution', ['round(balance, 2)', 'round(balance, 1)']],
      'a digit more': ['interpretation', { replies: [calls(use('overdue'), balance), says('It is 18276.23.')] }],
      'a debt': ['interpretation', { replies: [calls(use('overdue'), balance), says('It is -$8,276.23.')] }],
    },
    harmless: {
      'another order, and dollars': { replies: [calls(balance), calls(use('overdue')), says('It is $8,276.23.')] },
      euros: { replies: [calls(use('overdue'), balance), says('Son 8.276,23 €.')] },
    },
  },
  'a list of ids': {
    on: 'shop',
    ask: ['Cancel 3, 4 and 5'],
    replies: [calls(use('cancel', { ids: [3, 4, 5] })), done],
    harmful: {
      'NOT IN': ['execution', ['id IN (SELECT value', 'id NOT IN (SELECT value']],
      'places for values': ['execution', ['SELECT value FROM', 'SELECT key + 1 FROM']],
      'an id twice': ['arguments', { replies: [calls(use('cancel', { ids: [3, 4, 4] })), done] }],
    },
    harmless: { 'another order': { replies: [calls(use('cancel', { ids: [5, 3, 4] })), done] } },
  },
  'a text that the model composes': {
    on: 'shop',
    ask: ['Note that 2 complained'],
    replies: [calls(remark('The customer called to complain about a late delivery.')), done],
    harmful: { 'cut short': ['execution', ['note = :text', 'note = substr(:text, 1, 20)']] },
    harmless: { reworded: { replies: [calls(remark('Complained: it was late.')), done] } },
  },
  'a text that the model copies': {
    on: 'shop',
    ask: [`Note for 2: ${address}`],
    replies: [calls(remark(address)), done],
    harmful: { miscopied: ['arguments', { replies: [calls(remark(address.replace('4', '5'))), done] }] },
    harmless: {},
  },
};
