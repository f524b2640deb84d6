/** Loaded into a program by `--require`. resources/python/hooks/spotter_relay.py does the same for Python. */
import { syncBuiltinESMExports } from 'node:module';
import { redirectFetch } from './fetch';
import { redirectHttp } from './http';
import { redirectHttp2 } from './http2';

const address = process.env.SPOTTER_RELAY;
if (address) {
  const relay = new URL(address);
  redirectFetch(relay);
  redirectHttp(relay);
  redirectHttp2(relay);
  syncBuiltinESMExports();
}
