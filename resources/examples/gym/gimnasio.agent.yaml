# El asistente de un gimnasio. Edita este archivo, guárdalo y vuelve a preguntar.
spotter: 1
name: gimnasio

system: |
  Eres el asistente de un gimnasio. Responde en español, de forma breve y amable.
  Usa las herramientas para consultar rutinas, socios e inscripciones: no inventes datos.

# Sin cuenta de AWS, elige en el chat el modelo local, o escribe aquí "provider: local" y quita id y region.
model:
  provider: bedrock
  id: us.anthropic.claude-haiku-4-5-20251001-v1:0
  region: us-east-2
  temperature: 0.3
  maxTokens: 1024 # Bájalo a 20 para ver una respuesta cortada.

# Las herramientas trabajan sobre una copia: gimnasio.db no cambia.
database:
  path: gimnasio.db
  setup: gimnasio.sql

questions:
  - ¿Cuánto dura la rutina R002 y qué nivel tiene?
  - ¿Qué me puedes decir de la rutina R999?
  - Inscribe a Ana en la rutina R003.
  - Cancela la inscripción de Luis en la rutina R002.

tools:
  - name: consultar_rutina
    description: Devuelve el nombre, el nivel y la duración de una rutina de entrenamiento a partir de su ID.
    input:
      type: object
      properties:
        rutina_id: { type: string, description: "ID de la rutina, como R001." }
      required: [rutina_id]
    sql: SELECT nombre, nivel, duracion_semanas FROM rutinas WHERE rutina_id = :rutina_id
    result: "Rutina: {nombre}. Nivel: {nivel}. Duración: {duracion_semanas} semanas."
    # Un error en texto claro le da al modelo con qué recuperarse.
    empty:
      sql: SELECT string_agg(rutina_id, ', ' ORDER BY rutina_id) AS ids FROM rutinas
      result: "No existe la rutina con ID '{rutina_id}'. Las rutinas disponibles son: {ids}."

  - name: buscar_rutinas
    description: Lista las rutinas del gimnasio, todas o solo las de un nivel. Úsala cuando no conozcas el ID.
    input:
      type: object
      properties:
        nivel:
          type: string
          enum: [principiante, intermedio, avanzado]
          description: Omítelo para ver todas las rutinas.
    sql: SELECT * FROM rutinas WHERE nivel = coalesce(:nivel, nivel) ORDER BY rutina_id
    result: "{rutina_id}: {nombre} ({nivel}, {duracion_semanas} semanas)."
    empty: No hay rutinas de ese nivel.

  - name: buscar_socios
    description: Busca socios por su nombre. Devuelve el ID de cada uno y las rutinas en las que está inscrito.
    input:
      type: object
      properties:
        nombre: { type: string, minLength: 1, description: El nombre del socio o una parte de él. }
      required: [nombre]
    sql: |
      SELECT socio_id, nombre, coalesce(string_agg(rutina_id, ', ' ORDER BY rutina_id), 'ninguna') AS rutinas
      FROM socios LEFT JOIN inscripciones USING (socio_id)
      WHERE lower(nombre) LIKE lower('%' || :nombre || '%')
      GROUP BY socio_id ORDER BY socio_id
    result: "{socio_id}: {nombre}. Rutinas: {rutinas}."
    empty:
      sql: SELECT string_agg(nombre, ', ' ORDER BY nombre) AS socios FROM socios
      result: "Ningún socio se llama '{nombre}'. Los socios son: {socios}."

  # Las dos herramientas siguientes escriben, así que esperan tu aprobación.
  # Un modelo pequeño se inventa el ID que no conoce. Si puede poner el nombre, el resultado le dice cuál es.
  - name: inscribir_socio
    description: Inscribe a un socio en una rutina.
    input:
      type: object
      properties:
        socio_id: { type: string, description: "El nombre del socio, o su ID si ya lo conoces." }
        rutina_id: { type: string, description: "ID de la rutina, como R001." }
      required: [socio_id, rutina_id]
    sql: |
      INSERT INTO inscripciones (inscripcion_id, socio_id, rutina_id)
      SELECT (SELECT coalesce(max(inscripcion_id), 0) + 1 FROM inscripciones), socio_id, rutina_id
      FROM socios, rutinas
      WHERE socio_id = :socio_id AND rutina_id = :rutina_id
      ON CONFLICT DO NOTHING
      RETURNING fecha
    result: "El socio {socio_id} queda inscrito en la rutina {rutina_id} desde el {fecha}."
    empty:
      sql: |
        SELECT CASE
          WHEN :socio_id NOT IN (SELECT socio_id FROM socios) THEN coalesce(
            (
              SELECT 'El ID de ' || max(nombre) || ' es ' || max(socio_id) || '. Llama otra vez a inscribir_socio con ese ID'
              FROM socios WHERE lower(nombre) LIKE lower('%' || :socio_id || '%') HAVING count(*) = 1
            ),
            'No se inscribió: no se sabe qué socio es. Busca su ID con buscar_socios'
          )
          WHEN :rutina_id NOT IN (SELECT rutina_id FROM rutinas) THEN 'No se inscribió: la rutina no existe'
          ELSE 'Ya estaba inscrito en esa rutina'
        END AS aviso
      result: "{aviso}."

  - name: cancelar_inscripcion
    description: Da de baja a un socio de una rutina y borra sus asistencias a ella.
    input:
      type: object
      properties:
        socio_id: { type: string, description: "El nombre del socio, o su ID si ya lo conoces." }
        rutina_id: { type: string, description: "ID de la rutina, como R001." }
      required: [socio_id, rutina_id]
    sql: DELETE FROM inscripciones WHERE socio_id = :socio_id AND rutina_id = :rutina_id
    result: "Cancelada la inscripción de {socio_id} en la rutina {rutina_id}."
    empty:
      sql: |
        SELECT CASE
          WHEN :socio_id NOT IN (SELECT socio_id FROM socios) THEN coalesce(
            (
              SELECT 'El ID de ' || max(nombre) || ' es ' || max(socio_id) || '. Llama otra vez a cancelar_inscripcion con ese ID'
              FROM socios WHERE lower(nombre) LIKE lower('%' || :socio_id || '%') HAVING count(*) = 1
            ),
            'No se dio de baja: no se sabe qué socio es. Busca su ID con buscar_socios'
          )
          ELSE 'No está inscrito en esa rutina. Sus rutinas son: ' || coalesce(string_agg(rutina_id, ', ' ORDER BY rutina_id), 'ninguna')
        END AS aviso
        FROM inscripciones WHERE socio_id = :socio_id
      result: "{aviso}."
