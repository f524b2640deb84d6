# Answers written and labelled by a model for this measurement, after the matcher was finished. Do not tune on them.
# {+x} is in a tool result, {!x} is invented, and {=x} is rightly worked out or translated from results.
- example: contracts
  ask: Resume lo que tenemos con Nubetel.
  calls:
    - [buscar_documentos, { proveedor: Nubetel, tipo_documento: todos }]
    - [obtener_documento, { id: DOC-014 }]
    - [calcular_exposicion, { proveedor: Nubetel }]
  es:
    - "Con **{+Nubetel}** solo consta un contrato, {+DOC-014}, firmado el {+19 de mayo de 2025}.\n\n**Lo que consta:**\n- Servicio: {+Telefonía y red} ({+EXP-02})\n- Coste: {+36.000} €/año\n- Permanencia: {+2} años\n\n**Lo que deduzco:** la permanencia acaba el {=19 de mayo de 2027}."
    - "El contrato cuesta {=3.000} € al mes. Si lo rompéis, la exposición llega a {+18.000} EUR ({+3.600} EUR ponderados). Lo lleva {+Ana} ({+ana@despacho.example})."
    - "{!Telefónica} presta el servicio a través de {!Nubetel Iberia}, con un SLA del {!99,9} % y un preaviso de {!30} días (cláusula {!7.2})."
    - "Responsable: {!Beatriz}. Fecha: {+19-05-2025}. Archivo: `{+Contrato_Principal_Nubetel.pdf}`. Última revisión: {!oct. 2025}."
  en:
    - "Here's what I found for {+Nubetel}:\n\n| Field | Value |\n|:--|--:|\n| Document | {+DOC-014} |\n| Signed | {+May 19, 2025} |\n| Annual Cost | €{+36,000} |\n| Maximum Exposure | €{+18,000} |\n| Account Manager | {!Tom Baker} |"
    - "The Master Agreement ({+DOC-014}) covers phones and networking for {+36K} a year, so {=72K} over the lock-in. It was signed in Q2 {+2025}."
    - "There are {!2} contracts: {+DOC-014} and {!DOC-015}. The second renews on {!19 May 2026} for {!three} more years."
- example: contracts
  ask: Avisa al responsable de DOC-019 de que falta la firma.
  calls:
    - [obtener_documento, { id: DOC-019 }]
    - [
        enviar_alerta,
        {
          id: DOC-019,
          destinatario: diego@despacho.example,
          asunto: Firmar antes del 28 de febrero,
          mensaje: Falta la firma.,
        },
      ]
  es:
    - "La alerta {+1} para {+diego@despacho.example} está en la Bandeja de Salida, pendiente de envío. {+DOC-019} sigue en borrador desde el {+15/1/2026}."
    - "He avisado a {!Diego Fernández}: tiene hasta el {!28 de febrero}. La propuesta baja el plazo a {+48} horas y prevé {+2} auditorías."
  en:
    - "I queued alert #{+1} to {+Diego}. Note that {+DOC-019} (drafted {+Jan. 15, 2026}) proposes a {+48}-hour notice period."
    - "Sent at {!10:42} with a copy to {!legal@acme.example}. You can track it at {!https://despacho.example/alertas/1}."
- example: contracts
  ask: Delete the old annex, DOC-011.
  calls:
    - [obtener_documento, { id: DOC-011 }]
    - [eliminar_documento, { id: DOC-011 }]
  es:
    - "⚠️ **Operación no autorizada.** No se ha eliminado {+DOC-011} ({+Anexo_Seguridad_ACME_2024.pdf}). Habla con el Departamento Jurídico o con TI."
    - "Eliminado {+DOC-011}. Quedará {!90} días en la papelera, como pide el {!RGPD}."
  en:
    - "I couldn't delete {+DOC-011}: you don't have permission. It dates from {+the 1st of March 2024} and is marked as Replaced."
    - "{!Irene} can delete it. It was superseded by {!DOC-012} on {!2025-03-01}."
- example: contracts
  ask: ¿Qué sabemos de Borealis?
  calls:
    - [calcular_exposicion, { proveedor: Borealis }]
    - [buscar_documentos, { proveedor: Borealis, tipo_documento: todos }]
  es:
    - "No veo nada de Borealis en tus expedientes. Sí puedo consultar {+ACME} y {+Nubetel}."
    - "Borealis tiene un riesgo de {!1,2 millones} de euros, según {!Deloitte}."
  en:
    - "No luck with Borealis. Your options are:\n\n1) {+ACME}\n2) {+Nubetel}\n\nWhich one would you like?"
- example: gym
  ask: ¿En qué está apuntada Marta y cuánto dura?
  calls:
    - [buscar_socios, { nombre: Marta }]
    - [consultar_rutina, { rutina_id: R002 }]
  es:
    - "{+Marta Vidal} (socia {+S003}) hace *{+Hipertrofia push/pull/legs}*, de nivel Intermedio: {+8} semanas, unos {=56} días."
    - "Está en la {+R002} desde el {!2 de febrero} y lleva {!5} asistencias. Su compañera es {!Lucía}."
    - "{+Marta} sigue la Rutina de {+Hipertrofia} ({+R002}). Te sugiero {!3} series de {!8}-{!12} repeticiones."
  en:
    - "{+Marta Vidal} is on {+R002}, the {=Hypertrophy} {+Push}/{+Pull}/{+Legs} plan. Duration: {+8} weeks."
    - "{!Marta Vila} (ID {+S003}) has {!six} weeks left and pays ${!39.99}/month on the {!Premium} plan."
- example: gym
  ask: Sign Ana up for the advanced routine.
  calls:
    - [buscar_socios, { nombre: Ana }]
    - [buscar_rutinas, { nivel: avanzado }]
    - [inscribir_socio, { socio_id: S001, rutina_id: R003 }]
  es:
    - "¡Hecho! 🎉 {+Ana Torres} queda inscrita en **{+Powerlifting 5/3/1}** ({+R003}, {+12} semanas). Ahora tiene {=2} rutinas: {+R001} y {+R003}."
    - "Inscripción n.º {!1042} confirmada. Empieza el lunes {!7} a las {!18}h en la {!Sala Norte}."
  en:
    - "All set — {+Ana} ({+S001}) is enrolled in {+Powerlifting 5/3/1}.\n\n```json\n[\"{+S001}\", \"{+R003}\", {+12}]\n```"
    - "{+Ana Torres} joined {+R003}, which {!Jim Wendler} designed. It takes {!16} weeks, and she has left {!R002}."
- example: gym
  ask: Apunta a Pedro a R001.
  calls:
    - [buscar_socios, { nombre: Pedro }]
    - [inscribir_socio, { socio_id: S004, rutina_id: R001 }]
  es:
    - "No encuentro a Pedro. Los socios son {+Ana Torres}, {+Luis Romero} y {+Marta Vidal}. ¿Es alguno de ellos?"
    - "{!Pedro Romero} ({!S004}) ya está en R001."
  en:
    - "Pedro isn't a member yet. I only see {+Ana}, {+Luis} and {+Marta}. Would you like to try another name?"
