# Un asistente de contratos: el modelo propone cada llamada, y la aplicación decide si se ejecuta.
spotter: 1
name: contratos

system: |
  Ayudas a un equipo jurídico a revisar los contratos de sus proveedores. Responde en español y con brevedad.
  Antes de afirmar algo sobre un documento o un proveedor, llama a una herramienta, sin anunciarlo. Cita el ID del documento.
  Separa lo que consta en el sistema de lo que tú deduces: que un anexo figure como firmado no prueba que siga vigente.
  Si se rechaza una llamada, dilo y no busques otro camino.

# Sin cuenta de AWS, elige en el chat el modelo local, o escribe aquí "provider: local" y quita id y region.
model:
  provider: bedrock
  id: us.anthropic.claude-haiku-4-5-20251001-v1:0
  region: us-east-2
  temperature: 0.3
  maxTokens: 1024

# Las herramientas trabajan sobre una copia de contratos.db.
database:
  path: contratos.db
  setup: contratos.sql

# Quién pregunta. El SQL lo recibe como $user, y el modelo no puede cambiarlo.
# Pon irene para abrir los expedientes reservados, o "" para ver una llamada sin autenticar.
context:
  user: ana

questions:
  - ¿Cuál es el anexo de seguridad vigente de ACME, y está firmado?
  - Busca los anexos de seguridad de ACNE.
  - ¿Qué exposición tenemos con ACME?
  - Abre el documento DOC-030.
  - Elimina el documento DOC-021.
  - Compara DOC-010 con DOC-021 y prepara un borrador de revisión.
  - Avisa al responsable de DOC-021 de que debe revisar el plazo de notificación.

tools:
  - name: buscar_documentos
    description: Busca los contratos, anexos e informes de un proveedor, por su nombre. Devuelve el ID y el estado de cada uno.
    input:
      type: object
      properties:
        proveedor: { type: string, minLength: 1, maxLength: 80, description: "Nombre del proveedor, como ACME." }
        tipo_documento:
          type: string
          enum: [contrato, anexo_seguridad, informe, todos]
          description: La clase de documento que buscas, o "todos".
      required: [proveedor, tipo_documento]
      additionalProperties: false
    sql: |
      SELECT id, archivo, estado FROM documentos_visibles
      WHERE usuario = $user
        AND upper(trim(:proveedor)) IN (upper(proveedor), upper(razon_social))
        AND :tipo_documento IN (tipo, 'todos')
      ORDER BY id
    output:
      type: object
      properties:
        id: { type: string, pattern: "^DOC-[0-9]+$" }
        archivo: { type: string }
        estado: { enum: [borrador, firmado, reemplazado] }
      required: [id, archivo, estado]
    result: "{id} | {archivo} | {estado}"
    # "ACNE" cumple el esquema, pero no es ningún proveedor: una llamada válida puede ser incorrecta.
    # Se sugiere el nombre que comparte más pares de letras con el buscado (coeficiente de Dice).
    empty:
      sql: |
        WITH RECURSIVE
          nombres (proveedor, texto) AS (
            SELECT proveedor, upper(proveedor) FROM documentos_visibles WHERE usuario = $user
            UNION SELECT proveedor, upper(razon_social) FROM documentos_visibles WHERE usuario = $user
            UNION SELECT NULL, upper(trim(:proveedor))
          ),
          posiciones (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM posiciones WHERE n <= 80),
          pares AS (
            SELECT DISTINCT proveedor, texto, substr(' ' || texto || ' ', n, 2) AS par
            FROM nombres JOIN posiciones ON n <= length(texto) + 1
          ),
          buscados AS (SELECT par FROM pares WHERE proveedor IS NULL),
          parecidos AS (
            SELECT proveedor, texto, 2.0 * sum(par IN buscados) / (count(*) + (SELECT count(*) FROM buscados)) AS parecido
            FROM pares WHERE proveedor IS NOT NULL GROUP BY proveedor, texto
          )
        SELECT coalesce(
          (SELECT 'Prueba con otro tipo de documento.' FROM parecidos WHERE texto = upper(trim(:proveedor))),
          (SELECT '¿Quisiste decir ' || proveedor || '?' FROM parecidos WHERE parecido >= 0.4 ORDER BY parecido DESC),
          (SELECT 'Puedes consultar estos proveedores: ' || group_concat(proveedor, ', ' ORDER BY proveedor) || '.'
           FROM (SELECT DISTINCT proveedor FROM parecidos)),
          'No tienes acceso a ningún expediente.'
        ) AS pista
      result: "No se encontraron documentos del proveedor '{proveedor}' (tipo: {tipo_documento}). {pista}"

  - name: obtener_documento
    description: Devuelve el contenido de un documento, su estado, su fecha y el correo de quien responde de su expediente.
    input:
      type: object
      properties:
        id: { type: string, description: "ID del documento, como DOC-010." }
      required: [id]
      additionalProperties: false
    # Un ID que no existe pasa este control, para que el modelo reciba abajo una pista y no una negativa.
    authorize:
      sql: |
        SELECT 1 WHERE :id IN (SELECT id FROM documentos_visibles WHERE usuario = $user)
          OR :id NOT IN (SELECT id FROM documentos)
      message: "Acceso no autorizado: {id} pertenece a un expediente que no puedes abrir."
    sql: |
      SELECT id, archivo, estado, fecha, expediente, titulo, correo, contenido
      FROM documentos_visibles AS visibles JOIN usuarios ON usuarios.usuario = responsable
      WHERE visibles.usuario = $user AND id = :id
    output:
      type: object
      properties:
        id: { type: string, pattern: "^DOC-[0-9]+$" }
        archivo: { type: string }
        estado: { enum: [borrador, firmado, reemplazado] }
        fecha: { type: string, format: date }
        expediente: { type: string }
        titulo: { type: string }
        correo: { type: string, format: email }
        contenido: { type: string, minLength: 1 }
      required: [id, archivo, estado, fecha, expediente, titulo, correo, contenido]
    result: |-
      {id} | {archivo} | {estado} | {fecha}
      Expediente: {expediente}, {titulo}. Responsable: {correo}.
      Contenido: {contenido}
    empty: "Ningún documento tiene el ID '{id}'. Revisa el ID, o localízalo con buscar_documentos."

  - name: calcular_exposicion
    description: Calcula la exposición con un proveedor, por su nombre. Es lo que podrían costar sus riesgos, en el peor caso y según su probabilidad.
    input:
      type: object
      properties:
        proveedor: { type: string, minLength: 1, maxLength: 80, description: "Nombre del proveedor, como ACME." }
      required: [proveedor]
      additionalProperties: false
    sql: |
      SELECT proveedor, sum(importe) AS maxima, sum(importe * probabilidad) / 100 AS esperada,
        group_concat(concepto || ' (' || id || ')', '; ' ORDER BY id) AS riesgos
      FROM documentos_visibles JOIN riesgos ON documento = id
      WHERE usuario = $user AND estado = 'firmado'
        AND upper(trim(:proveedor)) IN (upper(proveedor), upper(razon_social))
      GROUP BY proveedor
    output:
      type: object
      properties:
        proveedor: { type: string }
        maxima: { type: integer, minimum: 0 }
        esperada: { type: integer, minimum: 0 }
        riesgos: { type: string }
      required: [proveedor, maxima, esperada, riesgos]
    result: "Exposición con {proveedor} en los expedientes que puedes abrir: {maxima} EUR como máximo y {esperada} EUR según su probabilidad. Riesgos: {riesgos}."
    empty: "No constan riesgos de '{proveedor}' en los expedientes que puedes abrir. Comprueba el nombre con buscar_documentos."

  - name: crear_borrador_revision
    description: Guarda unas observaciones sobre un documento, para que una persona las revise. No modifica el documento ni avisa a nadie.
    input:
      type: object
      properties:
        id: { type: string, description: "ID del documento que hay que revisar, como DOC-010." }
        observaciones: { type: string, minLength: 1, description: Qué hay que revisar y por qué. }
      required: [id, observaciones]
      additionalProperties: false
    authorize:
      sql: SELECT 1 FROM documentos_visibles WHERE usuario = $user AND id = :id
      message: "Operación no autorizada: {id} no está en ningún expediente que puedas abrir."
    approval: never # Escribe, pero un borrador no compromete a nadie.
    sql: |
      INSERT INTO borradores_revision (documento, autor, observaciones) VALUES (:id, $user, :observaciones)
      RETURNING borrador, documento
    output:
      type: object
      properties:
        borrador: { type: integer }
        documento: { type: string }
      required: [borrador, documento]
    result: "Creado el borrador de revisión {borrador} sobre {documento}: {observaciones}"

  - name: enviar_alerta
    description: Deja en la bandeja de salida una alerta sobre un documento, dirigida a alguien del equipo. El usuario debe confirmarla.
    input:
      type: object
      properties:
        id: { type: string, description: "ID del documento del que trata la alerta, como DOC-010." }
        destinatario:
          type: string
          format: email
          description: Correo de quien debe recibirla. obtener_documento da el del responsable.
        asunto: { type: string, minLength: 1, maxLength: 120, description: Una línea que resuma el aviso. }
        mensaje: { type: string, minLength: 1, description: Qué ocurre y qué se le pide. }
      required: [id, destinatario, asunto, mensaje]
      additionalProperties: false
    # También el destinatario necesita acceso: si no, una alerta serviría para sacar datos del expediente.
    authorize:
      sql: |
        SELECT 1 FROM documentos_visibles WHERE usuario = $user AND id = :id
        INTERSECT
        SELECT 1 FROM documentos_visibles JOIN usuarios USING (usuario) WHERE correo = lower(:destinatario) AND id = :id
      message: "Operación no autorizada: quien envía la alerta y {destinatario} deben tener acceso a {id}. obtener_documento da el correo del responsable."
    approval: ask # El modelo propone, tú confirmas y solo entonces queda en la bandeja.
    sql: |
      INSERT INTO bandeja_salida (documento, remitente, destinatario, asunto, mensaje)
      VALUES (:id, $user, lower(:destinatario), :asunto, :mensaje)
      RETURNING alerta, destinatario, estado
    output:
      type: object
      properties:
        alerta: { type: integer }
        destinatario: { type: string, format: email }
        estado: { const: pendiente }
      required: [alerta, destinatario, estado]
    result: "La alerta {alerta} para {destinatario} queda en la bandeja de salida, {estado} de envío. Asunto: {asunto}."

  # El modelo puede pedirla, pero pedir no es ejecutar: nadie tiene este permiso.
  - name: eliminar_documento
    description: Elimina un documento de su expediente para siempre.
    input:
      type: object
      properties:
        id: { type: string, description: "ID del documento, como DOC-010." }
      required: [id]
      additionalProperties: false
    authorize:
      sql: SELECT 1 FROM documentos_visibles WHERE usuario = $user AND id = :id AND puede_eliminar
      message: "OPERACIÓN NO AUTORIZADA: no tienes permiso para eliminar {id}. No se ha eliminado nada."
    approval: deny # Un segundo cerrojo, por si alguien concede el permiso por error.
    sql: DELETE FROM documentos WHERE id = :id
