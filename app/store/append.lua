-- Store.append for Redis, in one atomic step. The batch names keys by their place in KEYS, where the histories come
-- first, one for each lifetime.
local batch = cjson.decode(ARGV[1])
local log, last_position = KEYS[#batch.lifetimes + 1], KEYS[#batch.lifetimes + 2]

local clock = redis.call('TIME')
local position = math.max(clock[1] * 1e6 + clock[2], tonumber(redis.call('GET', last_position) or 0))
local are_new = {}

for i, event in ipairs(batch.events) do
  local record, timestamp, ending, fingerprint = unpack(event)
  are_new[i] = 0
  if not fingerprint or redis.call('SET', KEYS[fingerprint], '', 'NX', 'PX', batch.window) then
    position, are_new[i] = position + 1, 1
    -- Lua's own conversion would round to 14 digits.
    local digits = string.format('%.0f', position)
    redis.call('XADD', log, digits .. '-0', 'event', record)
    -- Members with equal scores sort as text, which here means by position.
    local step = '[' .. timestamp .. ',' .. digits .. ',' .. ending
    for history = 5, #event do
      redis.call('ZADD', KEYS[event[history]], timestamp, step)
    end
  end
end
redis.call('SET', last_position, string.format('%.0f', position))

for _, merge in ipairs(batch.merges) do
  local session, user = KEYS[merge[1]], KEYS[merge[2]]
  local missing = redis.call('ZDIFF', '2', session, user, 'WITHSCORES')
  for i = 1, #missing, 2 do
    redis.call('ZADD', user, missing[i + 1], missing[i])
  end
end

for history, lifetime in ipairs(batch.lifetimes) do
  redis.call('ZREMRANGEBYRANK', KEYS[history], '0', batch.last_dropped)
  redis.call('PEXPIRE', KEYS[history], lifetime)
end

return are_new
