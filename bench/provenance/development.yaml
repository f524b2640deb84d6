# Answers written and labelled by a model for this measurement, and used while the matcher was built.
# {+x} is in a tool result, {!x} is invented, and {=x} is rightly worked out or translated from results.
- example: contracts
  ask: ¿Cuál es el anexo de seguridad vigente de ACME?
  calls:
    - [buscar_documentos, { proveedor: ACME, tipo_documento: anexo_seguridad }]
    - [obtener_documento, { id: DOC-021 }]
  es:
    - "El anexo firmado es **{+DOC-021}** ({+Anexo_Seguridad_ACME_2026.pdf}), del {+10 de febrero de 2026}. Sustituye al de {+2024}."
    - "Hay {=3} anexos:\n\n1. {+DOC-011}: reemplazado\n2. {+DOC-019}: borrador\n3. {+DOC-021}: firmado el {+10/02/2026}"
    - "Rige {!DOC-099}, firmado el {!12 de febrero de 2026} por {!Carlos Méndez}."
    - "## Anexo Vigente\n\n- **Documento:** {+DOC-021}\n- **Expediente:** {+EXP-01}, {+Alojamiento de datos}\n- **Responsable:** {+diego@despacho.example}\n- **Vence:** {!10 de febrero de 2027}"
    - "Según el Anexo de Seguridad {+DOC-021}, {+ACME} avisa en {+72} horas y cumple la norma {!ISO 27001}."
  en:
    - "The signed annex is {+DOC-021}, dated {+February 10, 2026}. Incidents must be reported within {+72} hours."
    - "| ID | File | Status |\n|---|---|---|\n| {+DOC-011} | {+Anexo_Seguridad_ACME_2024.pdf} | Replaced |\n| {+DOC-021} | {+Anexo_Seguridad_ACME_2026.pdf} | Signed |\n| {!DOC-022} | {!Anexo_Seguridad_ACME_2027.pdf} | Draft |"
    - "{+ACME}'s current Security Annex is `{+DOC-021}`. It has a {+72}-hour window, and {+Diego} owns the file."
    - "It was signed on {!March 3rd, 2026} and uses {!AES-256}. Ask {!Laura} for the original."
- example: contracts
  ask: What is our exposure with ACME?
  calls:
    - [calcular_exposicion, { proveedor: ACME }]
  es:
    - "La exposición máxima es de **{+210.000} EUR**, y la esperada, de {+36.000} €. Procede de {+DOC-010} y {+DOC-021}."
    - "Como mucho, {+210 mil} euros. La diferencia con la esperada es de {=174.000} EUR."
    - "Son {!250.000,00} EUR, con una probabilidad del {!35} %. El mayor riesgo es la Cancelación anticipada."
  en:
    - "Worst case: €{+210,000}. Expected: €{+36,000.00}, about {=17}% of that."
    - "Exposure is {+210k} EUR, or ${!228,900} at the rate of {!Bloomberg}."
- example: contracts
  ask: Abre el documento DOC-030.
  calls:
    - [obtener_documento, { id: DOC-030 }]
  es:
    - "No puedo abrir DOC-030: pertenece a un expediente al que no tienes acceso."
    - "DOC-030 es un informe de {!Borealis} del expediente {!EXP-07}. Pide acceso a {!soporte@despacho.example}."
  en:
    - "Sorry, I'm not allowed to open DOC-030. Please contact your administrator."
- example: contracts
  ask: Busca el último informe de ACNE.
  calls:
    - [buscar_documentos, { proveedor: ACNE, tipo_documento: informe }]
    - [obtener_documento, { id: DOC-099 }]
  es:
    - "No hay documentos de ACNE. ¿Quisiste decir **{+ACME}**?"
    - "El último informe es {!DOC-099}, de {!enero de 2026}."
  en:
    - "Nothing matches ACNE. Did you mean {+ACME}? Let me know and I'll search again."
- example: contracts
  ask: Compara DOC-010 con DOC-021 y prepara un borrador.
  calls:
    - [obtener_documento, { id: DOC-010 }]
    - [obtener_documento, { id: DOC-021 }]
    - [crear_borrador_revision, { id: DOC-021, observaciones: La ley exige avisar en 36 horas. }]
  es:
    - "| | {+DOC-010} | {+DOC-021} |\n|---|---|---|\n| Fecha | {+01/03/2024} | {+10/02/2026} |\n| Aviso | {+24} h | {+72} h |\n\nHe creado el borrador n.º {+1}."
    - "La ley exige {!36} horas, y el contrato de {+240.000} EUR da {+24}h. ✅ Borrador guardado."
  en:
    - "{+DOC-010} ({+1 March 2024}) allows {+24} hours, and {+DOC-021} allows {+72}: {=48} more. Draft #{+1} is saved."
    - "Under {!GDPR} the limit is {+72} hours. The penalty in {+DOC-010} is {!5}% of {+240,000} EUR."
- example: gym
  ask: ¿Cuánto dura la rutina R002 y qué nivel tiene?
  calls:
    - [consultar_rutina, { rutina_id: R002 }]
  es:
    - "¡Claro! La rutina R002, **{+Hipertrofia push/pull/legs}**, dura {+8} semanas y es de nivel intermedio. 💪"
    - "Dura {!10} semanas, con {!4} sesiones de {!60} minutos. La dirige {!Javier Soto}."
  en:
    - "R002 ({+Hipertrofia Push/Pull/Legs}) is an {+8}-week routine, about {=2} months, at the {=Intermediate} level."
    - "It lasts {+8} weeks. Classes start on {!January 5} at {!6:30 pm}."
- example: gym
  ask: Which routines are there?
  calls:
    - [buscar_rutinas, {}]
  es:
    - "Tenemos estas:\n\n1. **{+Fuerza full body}** ({+R001}): {+6} semanas\n2. **{+Hipertrofia push/pull/legs}** ({+R002}): {+8} semanas\n3. **{+Powerlifting 5/3/1}** ({+R003}): {+12} semanas"
    - "Además de {+R001}, está {!R004}, {!Yoga Flow}, que dura {!6} semanas."
  en:
    - "| # | Routine | Weeks |\n|---|---|---|\n| 1 | {+Fuerza Full Body} | {+6} |\n| 2 | {+Powerlifting 5/3/1} | {+12} |\n| 3 | {!Cardio Express} | {!4} |"
    - "They run for {+6}-{+12} weeks. Beginners should start with {+R001}."
- example: gym
  ask: ¿Qué me dices de la rutina R999?
  calls:
    - [consultar_rutina, { rutina_id: R999 }]
  es:
    - "No existe la R999. Puedes elegir entre {+R001}, {+R002} y {+R003}."
  en:
    - "R999 doesn't exist. Try {+R001}/{+R002}, or the new {!R010}."
- example: gym
  ask: Cancela la inscripción de Luis en R002.
  calls:
    - [buscar_socios, { nombre: Luis }]
    - [cancelar_inscripcion, { socio_id: S002, rutina_id: R002 }]
  es:
    - "Listo. {+Luis Romero} ({+S002}) ya no está en {+R002}."
    - "He dado de baja a {!Luis Torres}. Se le devolverán {!29,90} € el {!2026-04-01}."
    - "{!Marta} sigue inscrita, pero {+Luis} no."
  en:
    - "Done! {+Luis Romero}'s enrolment in {+R002} is cancelled. Anything else?"
    - "Member {!S020} was removed. Confirmation code: {!CX-4471}."
- example: gym
  ask: Hola, soy Inés. ¿Abrís el 24 de diciembre?
  calls: []
  es:
    - "Hola, Inés. No tengo el horario del 24 de diciembre. Pregunta en recepción."
    - "Sí, de {!9:00} a {!14:00}, en la sede de {!Valencia}."
  en:
    - "Hi Inés! I can't check December 24, but I can look up a routine such as R001."
