import * as v from 'valibot';
import { isObject, type Json, type JsonObject } from '../../base/json';

/* Whatever the log stores is defined once, as a schema that checks each line. Its type has the same name. */

export const json = v.custom<Json>((value) => value !== undefined);
export const jsonObject = v.custom<JsonObject>(isObject);
export const texts = v.array(v.string());
export const optionalText = v.optional(v.string());
export const optionalNumber = v.optional(v.number());
/** True or absent. */
export const flag = v.optional(v.literal(true));
